//! The inline halves of dispatch and type profiling.

use std::mem::offset_of;

use cortado_runtime::ClassRef;
use cortado_runtime::class::hub::SupertypeRow;
use cortado_runtime::object::HUB_OFFSET;
use cortado_runtime::profile::{TypeProfile, TypeRow};
use cortado_ssa::{Op, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, TRUSTED, UNALIGNED};
use crate::queries::class_of_id;
use crate::support::routines;

impl Lowering<'_> {
    pub(super) fn object_node(&mut self, op: Op, args: &[Value]) -> Option<ir::Value> {
        match op {
            Op::New(class) | Op::NewArray(class) => Some(self.new_object(class_of_id(class), args.first().copied())),
            Op::Box(boxing) => Some(self.boxed(boxing, args[0])),
            Op::Lock => {
                self.lock(args[0]);
                None
            }
            Op::Unlock => Some(self.unlock(args[0])),
            Op::LoadHub(offset) => {
                let object = self.get(args[0]);
                let hub = self.hub(object);
                Some(self.f.ins().load(I32, UNALIGNED, hub, offset as i32))
            }
            Op::LoadInterfaceMethod(interface, slot) => {
                Some(self.interface_method(args[0], class_of_id(interface), slot))
            }
            Op::RecordType(profile) => {
                self.record_type(profile, args[0]);
                None
            }
            _ => unreachable!("{op:?} is not about an object"),
        }
    }

    fn interface_method(&mut self, object: Value, interface: ClassRef, slot: u32) -> ir::Value {
        let (object, missing, (done, result)) = (self.get(object), self.cold_block(), self.join_block(I32));
        let hub = self.hub(object);
        let row = self.find_supertype(hub, interface, missing);
        let itable = self.f.ins().uload32(TRUSTED, row, offset_of!(SupertypeRow, itable) as i32);
        let method = self.f.ins().load(I32, TRUSTED, itable, slot as i32 * size_of::<u32>() as i32);
        self.jump(done, &[method]);
        self.f.switch_to_block(missing);
        let none = self.f.ins().iconst(I32, 0);
        self.jump(done, &[none]);
        self.f.switch_to_block(done);
        result
    }

    /// Most sites see one class, so only the first row is counted inline.
    fn record_type(&mut self, profile: u32, object: Value) {
        let (object, profile, other, done) =
            (self.get(object), self.long(profile), self.cold_block(), self.new_block());
        let is_null = self.f.ins().icmp_imm_u(IntCC::Equal, object, 0);
        self.leave_if(is_null, other, &[]);
        let row = offset_of!(TypeProfile, rows);
        let [hub, first] = [(object, HUB_OFFSET), (profile, row + offset_of!(TypeRow, hub))]
            .map(|(base, offset)| self.f.ins().load(I32, TRUSTED, base, offset as i32));
        let differs = self.f.ins().icmp(IntCC::NotEqual, hub, first);
        self.leave_if(differs, other, &[]);
        self.increment(profile, row + offset_of!(TypeRow, count));
        self.jump(done, &[]);
        self.f.switch_to_block(other);
        self.call_stub(false, None, &routines::record_type, &[profile, object]);
        self.jump(done, &[]);
        self.f.switch_to_block(done);
    }
}
