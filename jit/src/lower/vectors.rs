//! Operations on the lanes of 128-bit vectors.

use cortado_ssa::{Lanes, Storage, Value};
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, UNALIGNED, type_of};

const VECTOR_BITS: u32 = 128;

impl Lowering<'_> {
    pub(super) fn vector_node(&mut self, storage: Storage, lanes: Lanes, args: &[Value]) -> Option<ir::Value> {
        let scalar = type_of(storage.kind());
        let lane = ir::Type::int_with_byte_size(storage.size() as u16).filter(|_| scalar.is_int()).unwrap_or(scalar);
        let ty = lane.by(VECTOR_BITS / lane.bits()).expect("the lanes fill a vector");
        Some(match lanes {
            // Cranelift's arithmetic takes vectors as it does scalars.
            Lanes::Unary(op) => self.unary(op, args[0]),
            Lanes::Binary(op) => self.binary(op, args[0], args[1]),
            Lanes::Splat | Lanes::Pair => {
                let first = self.get(args[0]);
                let first = if lane == scalar { first } else { self.f.ins().ireduce(lane, first) };
                let vector = self.f.ins().splat(ty, first);
                let second = args.get(1).filter(|&&second| second != args[0]).map(|&second| self.get(second));
                second.map_or(vector, |second| self.f.ins().insertlane(vector, second, 1))
            }
            Lanes::Extract(lane) => {
                let vector = self.get(args[0]);
                self.f.ins().extractlane(vector, lane)
            }
            Lanes::Load => {
                let (base, offset) = self.element_address(storage, args[0], args[1]);
                self.f.ins().load(ty, UNALIGNED, base, offset)
            }
            Lanes::Store => {
                let ((base, offset), vector) = (self.element_address(storage, args[0], args[1]), self.get(args[2]));
                self.f.ins().store(UNALIGNED, vector, base, offset);
                return None;
            }
        })
    }
}
