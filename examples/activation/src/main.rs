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
    use super::math::arrays::{Order, View};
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
    fn a_kernel_broadcasts_its_inputs() {
        let (x, mut y) = (Vec::from_iter((0..74).map(|at| f64::from(at) - 40.0)), [0.0; 74]);
        let open = Vec::from_iter((0..37).map(|at| at % 3 == 0));
        let layout = precise::kernels::gate_f64(&open, View::new(&x, &[2, 37]), &[-1.0], &mut y).unwrap();
        assert_eq!((&*layout.shape, layout.order), (&[2, 37][..], Order::C));
        for at in 0..74 {
            assert_eq!(y[at], if open[at % 37] { precise::scalar::softplus(x[at]) } else { -1.0 });
        }
        let error = precise::kernels::gate_f64(&open, View::new(&x, &[37, 2]), View::scalar(&0.0), &mut y).unwrap_err();
        assert_eq!(error.to_string(), "`open` has the shape 37 and `x` has 37×2, which do not broadcast");
        assert!(precise::kernels::gate_f64(&open, &x[..37], &[0.0], &mut y).is_err());
    }

    #[test]
    fn a_kernel_reduces() {
        let a = Vec::from_iter((0..200_003u32).map(|at| (at % 1000) as f32 / 250.0 - 2.0));
        let exact: f64 = a.iter().map(|&a| f64::from(a).exp().min(4.0)).sum();
        assert!((f64::from(fast::kernels::score(&a, &[1.0]).unwrap()) / exact - 1.0).abs() < 4e-7);

        let (x, mut last) = ([1, 0, 0, 1, 1, 0], [0; 3]);
        precise::kernels::last_positive(View::new(&x, &[2, 3]), &[], &mut last).unwrap();
        assert_eq!(last, [1, 1, -1]);
        precise::kernels::last_positive(View::new(&x, &[2, 3]).in_order(Order::Fortran), &[], &mut last).unwrap();
        assert_eq!(last, [0, 1, 0]);
    }

    #[test]
    fn the_opencl_is_written_too() {
        let source = include_str!(concat!(env!("OUT_DIR"), "/clc/nvptx/user/activation.cl"));
        assert!(source.contains("floatN softplus(floatN x)"));
    }
}
