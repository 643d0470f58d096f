//! Integer division. A divisor that the profile predicts is taken for a constant, by which it is several times quicker
//! to divide: behind a guard if it has never been another, and behind a branch if it seldom has.

use cortado_runtime::profile::{Record, UsualDivisor};
use cortado_ssa::{BinaryOp, Condition, Kind, Op, Reason, Test, UnaryOp, Value, Writes};

use super::access::giving;
use super::{Builder, Outcome, Path, Scope};
use crate::support::routines;

impl Builder<'_> {
    pub(super) fn divide(
        &mut self,
        scope: &mut Scope,
        path: Path,
        op: BinaryOp,
        [dividend, divisor]: [Value; 2],
    ) -> Option<Outcome> {
        let by = |this: &mut Self, scope: &mut Scope, path: Path, divisor: Value| {
            let (test, args) = this.nonzero(divisor);
            let path = this.check(scope, path, test, &args, &routines::throw_division_by_zero)?;
            giving(path, this.out.binary(op, dividend, divisor))
        };
        let Some(UsualDivisor { value, share }) = self.usual_divisor(scope, divisor) else {
            return by(self, scope, path, divisor);
        };
        let kind = self.out.graph.kind(divisor);
        let (usual, is_same) = (self.out.graph.constant(kind, value as u64), Test::Compare(kind, Condition::Eq));
        if share == 1.0 {
            let path = self.speculate(scope, path, is_same, &[divisor, usual], true, Reason::ChangedDivisor)?;
            return by(self, scope, path, usual);
        }
        let (same, other) = self.split(path, is_same, &[divisor, usual], share);
        let ways = [(same, usual), (other, divisor)];
        let outcomes = ways.into_iter().filter_map(|(path, divisor)| by(self, scope, path?, divisor)).collect();
        self.merge_outcomes(outcomes)
    }

    /// Keeps the profile up, or reads it.
    fn usual_divisor(&mut self, scope: &Scope, divisor: Value) -> Option<UsualDivisor> {
        let Record::Divisor(profile) = scope.record() else { return None };
        if self.plan.profiles {
            let record = self.address(scope.code.profile().address(scope.at));
            let is_int = self.out.graph.kind(divisor) == Kind::Int;
            let long = if is_int { self.out.unary(UnaryOp::I2L, divisor) } else { divisor };
            self.out.add(Op::Leaf(&routines::record_divisor, Writes::Nothing), &[record, long], None);
        }
        let is_open = !self.out.graph.is_constant(divisor) && self.may_assume(scope, Reason::ChangedDivisor);
        profile.usual().filter(|usual| is_open && usual.value > 0)
    }
}
