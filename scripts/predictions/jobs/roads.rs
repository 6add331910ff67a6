// roads N: the town that is furthest from the first, among N with random roads.
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

fn main() {
    let towns: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut state = 1u64;
    let mut random = |below: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) % below
    };
    let mut roads: HashMap<u64, Vec<(u64, u64)>> = HashMap::new();
    for from in 0..towns {
        for _ in 0..3 {
            let (to, length) = (random(towns), 1 + random(100));
            roads.entry(from).or_default().push((to, length));
            roads.entry(to).or_default().push((from, length));
        }
    }

    let mut distances = HashMap::new();
    let mut queue = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((distance, town))) = queue.pop() {
        if distances.contains_key(&town) {
            continue;
        }
        distances.insert(town, distance);
        for (to, length) in &roads[&town] {
            if !distances.contains_key(to) {
                queue.push(Reverse((distance + length, *to)));
            }
        }
    }
    println!("{:?}", distances.iter().max_by_key(|entry| entry.1));
}
