mod builtins {
    include!(concat!(env!("OUT_DIR"), "/lanesmith.rs"));
}

fn main() {
    let (input, mut output) = ([-3.0f32, 0.0, 1.0], [0.0; 3]);
    builtins::precise::softsign(&input, &mut output);
    println!("softsign({input:?}) = {output:?}");
}
