//! Integer divisors. One that has never changed is taken for a constant, by which it is several times quicker to divide.

use cortado_runtime::profile::Record;
use cortado_ssa::{Condition, Kind, Op, Reason, Test, UnaryOp, Value, Writes};

use super::{Builder, Path, Scope};
use crate::support::routines;

impl Builder<'_> {
    /// Goes on with a value that equals `divisor` and is not 0.
    pub(super) fn divisor(&mut self, scope: &mut Scope, path: Path, divisor: Value) -> Option<(Path, Value)> {
        let kind = self.out.graph.kind(divisor);
        if let Record::Divisor(profile) = scope.record() {
            if self.plan.profiles {
                let record = self.address(scope.code.profile().address(scope.at));
                let long = if kind == Kind::Int { self.out.unary(UnaryOp::I2L, divisor) } else { divisor };
                self.out.add(Op::Leaf(&routines::record_divisor, Writes::Nothing), &[record, long], None);
            }
            let usual = profile.only_value().filter(|&usual| usual > 0 && !self.out.graph.is_constant(divisor));
            if let Some(usual) = usual.filter(|_| self.may_assume(scope, Reason::ChangedDivisor)) {
                let (usual, is_same) =
                    (self.out.graph.constant(kind, usual as u64), Test::Compare(kind, Condition::Eq));
                return Some((
                    self.speculate(scope, path, is_same, &[divisor, usual], true, Reason::ChangedDivisor)?,
                    usual,
                ));
            }
        }
        let (test, args) = self.nonzero(divisor);
        Some((self.check(scope, path, test, &args, &routines::throw_division_by_zero)?, divisor))
    }
}
