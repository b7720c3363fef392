//! Finds a shorter form of a small expression, and proves that it may stand for it. The entry point is [`shorten`].
//!
//! Forms are guessed from the expression's values on a few dozen inputs. A guess that fits them all is put to a proof
//! over all inputs, bit by bit. If it fails, the inputs that refute it join the others, and guessing goes on. So no
//! guess needs to be right, and soundness rests on `circuit` and `proof` alone.

mod bank;
mod circuit;
mod cone;
mod constants;
mod diagram;
mod proof;
mod samples;
mod shapes;
#[cfg(test)]
mod tests;

pub use cone::{Cone, Form, Input, Kind, MAX_NODES, Node, Op, Sort};

use bank::Bank;
use proof::{Outcome, Prover};
use samples::Samples;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// Forms of one operation, and the expression with a part left out. It takes a few microseconds.
    Quick,
    /// Forms of up to four operations. It may take milliseconds.
    Thorough,
}

impl Effort {
    /// How many guesses are made, the steps that making them shares, and those that their proofs share.
    fn limits(self) -> (usize, u32, u32) {
        match self {
            Self::Quick => (4, 2_000, 2_500),
            Self::Thorough => (16, 60_000, 60_000),
        }
    }
}

/// A form with fewer operations than it makes unneeded. The same cone always gives the same form.
pub fn shorten(cone: &Cone, effort: Effort) -> Option<Form> {
    let (guesses, mut guessing_steps, steps) = effort.limits();
    let (mut samples, mut rejected, mut prover) = (Samples::draw(cone, 0), Vec::new(), None);
    let mut further = None;
    for _ in 0..guesses {
        let guess = Bank::new(cone, &samples, &rejected).guess(effort, &mut guessing_steps)?;
        // More samples cost far less than a proof that fails.
        let further: &[Samples; 2] = further.get_or_insert_with(|| [1, 2].map(|seed| Samples::draw(cone, seed)));
        if let Some(row) = further.iter().find_map(|further| further.refutation(cone, &guess)) {
            samples.add(cone, &row);
            continue;
        }
        match prover.get_or_insert_with(|| Prover::new(cone, steps)).judge(&guess) {
            Outcome::Proved(form) => return Some(form),
            Outcome::Refuted(inputs) => inputs.iter().for_each(|row| samples.add(cone, row)),
            Outcome::Rejected => {}
            Outcome::TooHard => return None,
        }
        rejected.push(guess);
    }
    None
}
