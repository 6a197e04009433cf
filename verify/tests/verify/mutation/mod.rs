//! How much of what is wrong does `quick` find? Each mutant has one small fault in a standard body, constant or row.
//!
//! A mutant that `quick` passes may be right all the same. It counts as missed if a far longer sweep fails it.

mod faults;

use faults::Fault;
use lanesmith::Project;
use lanesmith::spec::InstanceId;
use lanesmith::types::Tier;
use lanesmith_verify::backend::{Kind, Widths};
use lanesmith_verify::inputs::{Effort, sweeps_32_bits};
use lanesmith_verify::record::digest::Digests;
use lanesmith_verify::subject::Subject;
use lanesmith_verify::{Options, verify};
use rayon::prelude::*;
use strum::VariantArray;

/// Those that any machine with AVX2 executes, so that the mutants are the same everywhere.
const VARIANTS: [&str; 2] = ["x86-simd:avx2", "generic"];
/// Half of the mutants are of the first.
const FAMILIES: [&[&str]; 2] = [&["math"], &["integer", "convert", "common", "geometric", "relational"]];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Caught,
    Missed,
    /// No sweep found it wrong.
    Survived,
}

struct Mutant {
    project: Project,
    id: InstanceId,
    variant: &'static str,
    tier: Tier,
    description: String,
}

impl Mutant {
    /// The first that compiles, and whose code differs from the standard one.
    fn new(fault: Fault, rng: &mut fastrand::Rng) -> Self {
        let families = Vec::from_iter(FAMILIES[rng.usize(..2)].iter().map(|it| it.to_string()));
        loop {
            let mut project = Project::load(None, &[]).unwrap();
            let families = if fault == Fault::TableEntry { &["math".into()][..] } else { &families };
            let all = project.catalog.select(families).unwrap();
            let entries = Vec::from_iter(all.chunk_by(|a, b| a.entry == b.entry));
            for _ in 0..64 {
                let (own, variant) = (entries[rng.usize(..entries.len())], VARIANTS[rng.usize(..VARIANTS.len())]);
                let id = own[rng.usize(..own.len())];
                let tier = Subject::new(&project, id).tier(Tier::VARIANTS[rng.usize(..Tier::VARIANTS.len())]);
                let digest = |project: &Project| {
                    let digests = Digests::new(project, &[id], project.variant(variant).unwrap(), tier).ok()?;
                    digests.of(id).map(String::from)
                };
                let before = digest(&project);
                let Some(description) = fault.plant(&mut project, id, variant, tier, rng) else { continue };
                if digest(&project).is_some_and(|after| Some(after) != before) {
                    let description =
                        format!("{} on {variant} ({tier}): {description}", project.catalog.get(id).1.label());
                    return Self { project, id, variant, tier, description };
                }
                break;
            }
        }
    }

    /// `None` if it does not compile.
    fn fails(&self, effort: Effort, shard: &str, seed: u64) -> Option<bool> {
        let options = Options {
            variants: vec![self.project.variant(self.variant).unwrap()],
            kinds: vec![Kind::Llvm],
            tiers: vec![self.tier],
            widths: Widths::Native,
            shard: shard.parse().unwrap(),
            effort,
            seed,
            ..crate::cached()
        };
        match verify(&self.project, &[self.id], &options) {
            Err(error) if format!("{error:#}").contains("did not compile") => None,
            report => Some(report.unwrap_or_else(|error| panic!("{}: {error:#}", self.description)).counts().1 > 0),
        }
    }

    /// The longer sweep has another seed. It is a tenth of a `thorough` one, or all of a short one, and a 32nd of all floats.
    fn fate(&self) -> Option<Fate> {
        let has_words = sweeps_32_bits(&Subject::new(&self.project, self.id), Effort::Exhaustive);
        let longer = [(Effort::Thorough, "1/10"), (Effort::Thorough, "2/1000"), (Effort::Exhaustive, "1/32")];
        let mut longer = longer.into_iter().filter(|(effort, _)| *effort != Effort::Exhaustive || has_words);
        Some(match self.fails(Effort::Quick, "1/1", 0)? {
            true => Fate::Caught,
            false if longer.any(|(effort, shard)| self.fails(effort, shard, 1) == Some(true)) => Fate::Missed,
            false => Fate::Survived,
        })
    }
}

/// Prints each mutant, and gives how many were caught and how many are wrong.
fn score(mutants: usize) -> (usize, usize) {
    let one = |number: usize| {
        let (fault, mut rng) = (Fault::ALL[number % Fault::ALL.len()], fastrand::Rng::with_seed(number as u64));
        let tried = std::iter::repeat_with(|| Mutant::new(fault, &mut rng));
        let (mutant, fate) = tried.filter_map(|mutant| mutant.fate().map(|fate| (mutant, fate))).next().unwrap();
        println!("{number} {fault:?} {fate:?}: {}", mutant.description);
        fate
    };
    let fates: Vec<_> = (0..mutants).into_par_iter().map(one).collect();
    let [caught, missed] = [Fate::Caught, Fate::Missed].map(|fate| fates.iter().filter(|&&it| it == fate).count());
    println!("of {mutants} mutants {} are wrong, and `quick` caught {caught}", caught + missed);
    (caught, caught + missed)
}

fn assert_caught(mutants: usize) {
    let (caught, wrong) = score(mutants);
    assert!(wrong >= mutants / 3 && 100 * caught >= 95 * wrong, "{caught} of {wrong}");
}

#[test]
fn slow_quick_catches_a_few_mutants() {
    assert_caught(2 * Fault::ALL.len());
}

#[test]
#[ignore = "takes minutes: `make test-full` runs it"]
fn quick_catches_95_percent_of_the_wrong_among_500_mutants() {
    assert_caught(500);
}
