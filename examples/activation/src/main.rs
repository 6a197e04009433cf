//! Prints a table of softplus, which build.rs has generated from a spec.

mod math {
    include!(concat!(env!("OUT_DIR"), "/lanesmith.rs"));
}

fn main() {
    let x = [-100.0_f32, -1.0, 0.0, 1.0, 100.0];
    let mut y = x;
    math::precise::in_place::softplus(&mut y);
    for (x, y) in x.iter().zip(y) {
        println!("softplus({x}) = {y:e}");
    }
}

#[cfg(test)]
mod tests {
    use super::math::{fast, precise};

    #[test]
    fn softplus_is_its_formula() {
        let x: Vec<_> = (-200..200).map(|step| f64::from(step) / 8.0).collect();
        let mut y = vec![0.0; x.len()];
        precise::softplus(&x, &mut y);
        for (x, y) in x.iter().zip(y) {
            assert!((y / x.exp().ln_1p() - 1.0).abs() < 1e-15, "softplus({x}) = {y}");
        }
        assert_eq!(precise::scalar::softplus(1e30_f32), 1e30);
    }

    #[test]
    fn a_standard_function_comes_in_each_tier() {
        assert_eq!((precise::scalar::exp(0.0_f32), fast::scalar::exp(f64::NEG_INFINITY)), (1.0, 0.0));
    }

    #[test]
    fn the_opencl_is_written_too() {
        let source = include_str!(concat!(env!("OUT_DIR"), "/clc/nvptx/user/activation.cl"));
        assert!(source.contains("floatN softplus(floatN x)"));
    }
}
