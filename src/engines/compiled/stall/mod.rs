//! The code as a CPU runs it that makes no more progress than its architecture promises.
//!
//! In the ordinary program a store-exclusive succeeds in the end, and a `wfe` ends by itself. That gives
//! every outcome, and hides the hangs of a CPU that is less kind. So code that leans on either gets a
//! second program: there a store-exclusive without a promise succeeds only by chance, and so does a `wfe`
//! end without an event ([`events`]). Whatever that program does, some conforming CPU may do.

mod events;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::lift::retarget;
use super::{Image, Variant};
use crate::program::{Chance, Instruction, Op, Program, Reg};
use crate::translate::asm::{self, Breach};
use events::Events;

#[derive(Clone, Debug)]
pub(crate) struct Stalling {
    pub program: Program,
    /// Why it may hang where the ordinary program does not, in a sentence.
    pub cause: String,
}

/// None if the code leans on nothing that is not promised.
pub(super) fn of(image: &Image, variant: &Variant) -> Option<Stalling> {
    let address =
        |instruction: &Instruction| variant.reached.get(instruction.origin.listing? as usize).copied();
    let stores = super::effects::code(variant).filter(|it| matches!(it.op, Op::StoreExclusive { .. }));
    let stores = stores.filter_map(address).collect_vec();
    let functions = stores.iter().unique_by(|&&store| image.listing.function_at(store));
    let unpromised: BTreeMap<u64, Breach> = functions
        .flat_map(|&store| asm::unpromised(image.isa, &image.listing.function_around(store)))
        .filter(|(store, _)| stores.contains(store))
        .collect();
    let signal = |instruction: &Instruction| {
        let at = address(instruction).filter(|_| matches!(instruction.op, Op::Fence(_)))?;
        asm::signal(image.isa, &image.listing.at(at)?.0.text)
    };
    let mut events = Events::of(&variant.program, signal);
    if unpromised.is_empty() && events.is_none() {
        return None;
    }

    let mut program = variant.program.clone();
    program.locations.extend(events.iter().flat_map(Events::locations));
    for (index, thread) in program.threads.iter_mut().enumerate() {
        let (mut code, mut moved, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        let lucky = Reg(thread.registers);
        thread.registers += 1;
        events.iter_mut().for_each(|events| events.begin(index, thread));
        for instruction in &thread.code {
            moved.push(code.len() as u32);
            let with = |op| Instruction { op, ..*instruction };
            let stalls = matches!(instruction.op, Op::StoreExclusive { .. })
                && address(instruction).is_some_and(|at| unpromised.contains_key(&at));
            if stalls {
                let past = Op::Branch { condition: lucky.into(), target: code.len() as u32 + 3 };
                let draw = Op::Spurious { dst: lucky, chance: Chance::Progress };
                code.extend([draw, past, Op::ClearExclusive].map(with));
            }
            code.extend(events.iter().flat_map(|events| events.before(instruction.op)).map(with));
            kept.push(code.len());
            code.push(*instruction);
            if let Some(events) = &mut events {
                code.extend(
                    events.after(instruction.op, signal(instruction), code.len()).into_iter().map(with),
                );
            }
        }
        moved.push(code.len() as u32);
        kept.into_iter().for_each(|at| retarget(&mut code[at..=at], &moved));
        thread.code = code;
    }
    let causes = unpromised.first_key_value().map(|(&store, &breach)| describe(image, store, breach));
    let cause = causes.into_iter().chain(events.map(|_| events::CAUSE.to_owned())).join("; and ");
    Some(Stalling { program, cause })
}

fn describe(image: &Image, store: u64, breach: Breach) -> String {
    let text = |address| image.listing.at(address).map(|(line, _)| line.readable()).unwrap_or_default();
    breach.describe(store, text)
}
