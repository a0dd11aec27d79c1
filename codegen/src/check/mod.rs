//! What the format alone cannot say: references, names, and agreement between entries.

mod checker;
mod expressions;
mod guidance;
mod routes;
mod surface;
mod tools;

use checker::Checker;

use crate::{Spec, mistakes::Mistakes};

pub(crate) fn everything(spec: &Spec, broken: &[String], found: &mut Mistakes) {
    let mut checker = Checker { spec, broken, found };
    checker.each(&spec.groups, |checker, at, _, group| checker.params(at, group));
    checker.each(&spec.shapes, Checker::shape);
    checker.each(&spec.routes, Checker::route);
    checker.each(&spec.tools, Checker::tool);
    checker.each(&spec.prompts, Checker::prompt);
    checker.each(&spec.resources, Checker::resource);
    checker.each(&spec.profiles, Checker::profile);
    checker.each(&spec.instructions, Checker::instruction);
    checker.each(&spec.guidance, Checker::guidance);
    checker.each(&spec.settings, Checker::setting);
}
