import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/** Trades N: the account with the largest turnover among N trades. */
public class Trades {
  record Trade(String account, String symbol, long time, double value) {}

  public static void main(String[] arguments) {
    int count = Integer.parseInt(arguments[0]);
    Random random = new Random(1);
    List<Trade> trades = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String account = "account-" + random.nextInt(count / 20);
      trades.add(new Trade(account, "S" + random.nextInt(500), i, 1000 * random.nextDouble()));
    }
    Map<String, List<Trade>> byAccount =
        trades.stream().collect(Collectors.groupingBy(Trade::account));
    System.out.println(
        byAccount.values().stream()
            .max(Comparator.comparingDouble(own -> own.stream().mapToDouble(Trade::value).sum()))
            .orElseThrow()
            .get(0));
  }
}
