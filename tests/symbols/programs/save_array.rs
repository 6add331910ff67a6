// Saves an array through a hidden copy of all of it.

use std::collections::HashMap;
use std::io::Write;

#[derive(Clone)]
struct Shape(Vec<usize>);

impl std::fmt::Display for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&format!("{:?}", self.0))
    }
}

trait Encode {
    fn encode(&self) -> Vec<u8>;
}

impl Encode for Vec<f64> {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len() * 8); // the copy
        for value in self {
            bytes.extend_from_slice(&value.to_le_bytes());
        }
        bytes
    }
}

fn build_features(count: usize) -> Vec<f64> {
    (0..count).map(|index| index as f64).collect() // the array
}

fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let mebibytes: usize = arguments[1].parse().expect("a size in MiB");
    let features = build_features(mebibytes << 17);
    let shape = Shape(vec![features.len()]);
    let header = HashMap::from([("shape", shape.clone().to_string())]);
    let mut file = std::fs::File::create(&arguments[2])?;
    writeln!(file, "{:?}", header)?;
    file.write_all(&features.encode())
}
