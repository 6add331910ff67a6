# Prints `lines` lines of a web server's log: address, time, page and bytes.
BEGIN {
  srand(1)
  for (i = 0; i < lines; i++) {
    user = int(rand() * lines / 10)
    printf "10.%d.%d.%d %d /shop/item/%d %d\n", user / 65536, user / 256 % 256, user % 256,
      1700000000 + i, rand() * rand() * 50000, rand() * 90000
  }
}
