//! Operations on the lanes of 128-bit vectors.

use cortado_ssa::{Kind, Lanes, Storage, UnaryOp, Value};
use cranelift_codegen::ir::types::{I8X16, I32, I32X4};
use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData};

use super::{Lowering, UNALIGNED, type_of};

const VECTOR_BITS: u32 = 128;
const LANES_IN_ORDER: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);

impl Lowering<'_> {
    pub(super) fn vector_node(&mut self, storage: Storage, lanes: Lanes, args: &[Value]) -> Option<ir::Value> {
        let scalar = type_of(storage.kind());
        let lane = ir::Type::int_with_byte_size(storage.size() as u16).filter(|_| scalar.is_int()).unwrap_or(scalar);
        let ty = lane.by(VECTOR_BITS / lane.bits()).expect("the lanes fill a vector");
        Some(match lanes {
            Lanes::Unary(UnaryOp::I2F) => {
                let vector = self.get(args[0]);
                self.f.ins().fcvt_from_sint(ty, vector)
            }
            // Cranelift's arithmetic takes vectors as it does scalars.
            Lanes::Unary(op) => self.unary(op, args[0]),
            Lanes::Binary(op) => self.binary(op, args[0], args[1]),
            Lanes::Widen(op) => {
                let vector = self.get(args[0]);
                let ins = self.f.ins();
                let wide = if op == UnaryOp::F2D { ins.fvpromote_low(vector) } else { ins.swiden_low(vector) };
                if op == UnaryOp::I2D { self.f.ins().fcvt_from_sint(ty, wide) } else { wide }
            }
            Lanes::Rotate(distance) => {
                let order: Vec<u8> = (0..16).map(|byte| (byte + distance) % 16).collect();
                let (order, vector) = (self.f.func.dfg.immediates.push(order.into()), self.get(args[0]));
                let bytes = self.f.ins().bitcast(I8X16, LANES_IN_ORDER, vector);
                let rotated = self.f.ins().shuffle(bytes, bytes, order);
                self.f.ins().bitcast(ty, LANES_IN_ORDER, rotated)
            }
            Lanes::Compare(condition) => {
                let operands = self.get_all(args);
                self.compare(Kind::Int, condition, operands[0], operands[1])
            }
            Lanes::Blend => {
                let operands = self.get_all(args);
                self.f.ins().bitselect(operands[0], operands[1], operands[2])
            }
            Lanes::LoadNarrow(from) => self.load_narrow(from, args[0], args[1]),
            Lanes::Splat | Lanes::Pack => {
                let first = self.get(args[0]);
                let first = if lane == scalar { first } else { self.f.ins().ireduce(lane, first) };
                let vector = self.f.ins().splat(ty, first);
                (0..).zip(args).filter(|&(_, &scalar)| scalar != args[0]).fold(vector, |vector, (lane, &scalar)| {
                    let scalar = self.get(scalar);
                    self.f.ins().insertlane(vector, scalar, lane)
                })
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

    /// Four elements, each extended to an `int`.
    fn load_narrow(&mut self, storage: Storage, array: Value, index: Value) -> ir::Value {
        let (base, offset) = self.element_address(storage, array, index);
        let bytes = match storage {
            Storage::Char => return self.f.ins().uload16x4(UNALIGNED, base, offset),
            Storage::Short => return self.f.ins().sload16x4(UNALIGNED, base, offset),
            _ => self.f.ins().load(I32, UNALIGNED, base, offset),
        };
        let bytes = self.f.ins().scalar_to_vector(I32X4, bytes);
        let bytes = self.f.ins().bitcast(I8X16, LANES_IN_ORDER, bytes);
        (0..2).fold(bytes, |narrow, _| match storage {
            Storage::Byte => self.f.ins().swiden_low(narrow),
            _ => self.f.ins().uwiden_low(narrow),
        })
    }
}
