//! Each opcode's number, mnemonic, operands and meaning, declared once.

use super::{Comparison, DecodeError, Dispatch, Op, Operator, Switch};
use crate::reader::Reader;
use crate::{Kind, PoolIndex, Storage};

/// The prefix that makes a local's index, and the step of `iinc`, 16 bits wide.
pub(super) const WIDE: u8 = 0xc4;

pub(super) fn can_widen(opcode: u8) -> bool {
    matches!(opcode, 0x15..=0x19 | 0x36..=0x3a | 0x84 | 0xa9)
}

macro_rules! opcodes {
    ($operands:ident; $($opcode:literal $mnemonic:literal => $op:expr,)*) => {
        #[inline(always)]
        pub(super) fn decode<'a>(opcode: u8, $operands: &mut Operands<'a>) -> Result<Op<'a>, DecodeError> {
            use {Comparison::*, Kind::*, Op::*, Operator::*};
            Ok(match opcode {
                $($opcode => $op,)*
                _ => return Err(DecodeError::Opcode(opcode)),
            })
        }

        /// # Panics
        /// If no instruction has the mnemonic.
        pub fn opcode_named(mnemonic: &str) -> u8 {
            match mnemonic {
                $($mnemonic => $opcode,)*
                "wide" => WIDE,
                _ => panic!("no instruction is called {mnemonic}"),
            }
        }

        pub(super) fn mnemonic(opcode: u8) -> &'static str {
            match opcode {
                $($opcode => $mnemonic,)*
                _ => "illegal",
            }
        }
    };
}

opcodes! {
    at;
    0x00 "nop" => Nop,
    0x01 "aconst_null" => Const(Ref, 0),
    0x02 "iconst_m1" => Const(Int, -1),
    0x03 "iconst_0" => Const(Int, 0),
    0x04 "iconst_1" => Const(Int, 1),
    0x05 "iconst_2" => Const(Int, 2),
    0x06 "iconst_3" => Const(Int, 3),
    0x07 "iconst_4" => Const(Int, 4),
    0x08 "iconst_5" => Const(Int, 5),
    0x09 "lconst_0" => Const(Long, 0),
    0x0a "lconst_1" => Const(Long, 1),
    0x0b "fconst_0" => Const(Float, 0),
    0x0c "fconst_1" => Const(Float, 1),
    0x0d "fconst_2" => Const(Float, 2),
    0x0e "dconst_0" => Const(Double, 0),
    0x0f "dconst_1" => Const(Double, 1),
    0x10 "bipush" => Const(Int, at.byte()?),
    0x11 "sipush" => Const(Int, at.short()?),
    0x12 "ldc" => Ldc(at.narrow_index()?),
    0x13 "ldc_w" => Ldc(at.index()?),
    0x14 "ldc2_w" => Ldc2(at.index()?),
    0x15 "iload" => Load(Int, at.local()?),
    0x16 "lload" => Load(Long, at.local()?),
    0x17 "fload" => Load(Float, at.local()?),
    0x18 "dload" => Load(Double, at.local()?),
    0x19 "aload" => Load(Ref, at.local()?),
    0x1a "iload_0" => Load(Int, 0),
    0x1b "iload_1" => Load(Int, 1),
    0x1c "iload_2" => Load(Int, 2),
    0x1d "iload_3" => Load(Int, 3),
    0x1e "lload_0" => Load(Long, 0),
    0x1f "lload_1" => Load(Long, 1),
    0x20 "lload_2" => Load(Long, 2),
    0x21 "lload_3" => Load(Long, 3),
    0x22 "fload_0" => Load(Float, 0),
    0x23 "fload_1" => Load(Float, 1),
    0x24 "fload_2" => Load(Float, 2),
    0x25 "fload_3" => Load(Float, 3),
    0x26 "dload_0" => Load(Double, 0),
    0x27 "dload_1" => Load(Double, 1),
    0x28 "dload_2" => Load(Double, 2),
    0x29 "dload_3" => Load(Double, 3),
    0x2a "aload_0" => Load(Ref, 0),
    0x2b "aload_1" => Load(Ref, 1),
    0x2c "aload_2" => Load(Ref, 2),
    0x2d "aload_3" => Load(Ref, 3),
    0x2e "iaload" => ArrayLoad(Storage::Int),
    0x2f "laload" => ArrayLoad(Storage::Long),
    0x30 "faload" => ArrayLoad(Storage::Float),
    0x31 "daload" => ArrayLoad(Storage::Double),
    0x32 "aaload" => ArrayLoad(Storage::Ref),
    0x33 "baload" => ArrayLoad(Storage::Byte),
    0x34 "caload" => ArrayLoad(Storage::Char),
    0x35 "saload" => ArrayLoad(Storage::Short),
    0x36 "istore" => Store(Int, at.local()?),
    0x37 "lstore" => Store(Long, at.local()?),
    0x38 "fstore" => Store(Float, at.local()?),
    0x39 "dstore" => Store(Double, at.local()?),
    0x3a "astore" => Store(Ref, at.local()?),
    0x3b "istore_0" => Store(Int, 0),
    0x3c "istore_1" => Store(Int, 1),
    0x3d "istore_2" => Store(Int, 2),
    0x3e "istore_3" => Store(Int, 3),
    0x3f "lstore_0" => Store(Long, 0),
    0x40 "lstore_1" => Store(Long, 1),
    0x41 "lstore_2" => Store(Long, 2),
    0x42 "lstore_3" => Store(Long, 3),
    0x43 "fstore_0" => Store(Float, 0),
    0x44 "fstore_1" => Store(Float, 1),
    0x45 "fstore_2" => Store(Float, 2),
    0x46 "fstore_3" => Store(Float, 3),
    0x47 "dstore_0" => Store(Double, 0),
    0x48 "dstore_1" => Store(Double, 1),
    0x49 "dstore_2" => Store(Double, 2),
    0x4a "dstore_3" => Store(Double, 3),
    0x4b "astore_0" => Store(Ref, 0),
    0x4c "astore_1" => Store(Ref, 1),
    0x4d "astore_2" => Store(Ref, 2),
    0x4e "astore_3" => Store(Ref, 3),
    0x4f "iastore" => ArrayStore(Storage::Int),
    0x50 "lastore" => ArrayStore(Storage::Long),
    0x51 "fastore" => ArrayStore(Storage::Float),
    0x52 "dastore" => ArrayStore(Storage::Double),
    0x53 "aastore" => ArrayStore(Storage::Ref),
    0x54 "bastore" => ArrayStore(Storage::Byte),
    0x55 "castore" => ArrayStore(Storage::Char),
    0x56 "sastore" => ArrayStore(Storage::Short),
    0x57 "pop" => Pop(1),
    0x58 "pop2" => Pop(2),
    0x59 "dup" => Dup { slots: 1, under: 0 },
    0x5a "dup_x1" => Dup { slots: 1, under: 1 },
    0x5b "dup_x2" => Dup { slots: 1, under: 2 },
    0x5c "dup2" => Dup { slots: 2, under: 0 },
    0x5d "dup2_x1" => Dup { slots: 2, under: 1 },
    0x5e "dup2_x2" => Dup { slots: 2, under: 2 },
    0x5f "swap" => Swap,
    0x60 "iadd" => Arithmetic(Int, Add),
    0x61 "ladd" => Arithmetic(Long, Add),
    0x62 "fadd" => Arithmetic(Float, Add),
    0x63 "dadd" => Arithmetic(Double, Add),
    0x64 "isub" => Arithmetic(Int, Sub),
    0x65 "lsub" => Arithmetic(Long, Sub),
    0x66 "fsub" => Arithmetic(Float, Sub),
    0x67 "dsub" => Arithmetic(Double, Sub),
    0x68 "imul" => Arithmetic(Int, Mul),
    0x69 "lmul" => Arithmetic(Long, Mul),
    0x6a "fmul" => Arithmetic(Float, Mul),
    0x6b "dmul" => Arithmetic(Double, Mul),
    0x6c "idiv" => Arithmetic(Int, Div),
    0x6d "ldiv" => Arithmetic(Long, Div),
    0x6e "fdiv" => Arithmetic(Float, Div),
    0x6f "ddiv" => Arithmetic(Double, Div),
    0x70 "irem" => Arithmetic(Int, Rem),
    0x71 "lrem" => Arithmetic(Long, Rem),
    0x72 "frem" => Arithmetic(Float, Rem),
    0x73 "drem" => Arithmetic(Double, Rem),
    0x74 "ineg" => Negate(Int),
    0x75 "lneg" => Negate(Long),
    0x76 "fneg" => Negate(Float),
    0x77 "dneg" => Negate(Double),
    0x78 "ishl" => Arithmetic(Int, Shl),
    0x79 "lshl" => Arithmetic(Long, Shl),
    0x7a "ishr" => Arithmetic(Int, Shr),
    0x7b "lshr" => Arithmetic(Long, Shr),
    0x7c "iushr" => Arithmetic(Int, Ushr),
    0x7d "lushr" => Arithmetic(Long, Ushr),
    0x7e "iand" => Arithmetic(Int, And),
    0x7f "land" => Arithmetic(Long, And),
    0x80 "ior" => Arithmetic(Int, Or),
    0x81 "lor" => Arithmetic(Long, Or),
    0x82 "ixor" => Arithmetic(Int, Xor),
    0x83 "lxor" => Arithmetic(Long, Xor),
    0x84 "iinc" => Increment(at.local()?, at.step()?),
    0x85 "i2l" => Convert(Int, Storage::Long),
    0x86 "i2f" => Convert(Int, Storage::Float),
    0x87 "i2d" => Convert(Int, Storage::Double),
    0x88 "l2i" => Convert(Long, Storage::Int),
    0x89 "l2f" => Convert(Long, Storage::Float),
    0x8a "l2d" => Convert(Long, Storage::Double),
    0x8b "f2i" => Convert(Float, Storage::Int),
    0x8c "f2l" => Convert(Float, Storage::Long),
    0x8d "f2d" => Convert(Float, Storage::Double),
    0x8e "d2i" => Convert(Double, Storage::Int),
    0x8f "d2l" => Convert(Double, Storage::Long),
    0x90 "d2f" => Convert(Double, Storage::Float),
    0x91 "i2b" => Convert(Int, Storage::Byte),
    0x92 "i2c" => Convert(Int, Storage::Char),
    0x93 "i2s" => Convert(Int, Storage::Short),
    0x94 "lcmp" => Compare(Long, 0),
    0x95 "fcmpl" => Compare(Float, -1),
    0x96 "fcmpg" => Compare(Float, 1),
    0x97 "dcmpl" => Compare(Double, -1),
    0x98 "dcmpg" => Compare(Double, 1),
    0x99 "ifeq" => IfZero(Int, Eq, at.target()?),
    0x9a "ifne" => IfZero(Int, Ne, at.target()?),
    0x9b "iflt" => IfZero(Int, Lt, at.target()?),
    0x9c "ifge" => IfZero(Int, Ge, at.target()?),
    0x9d "ifgt" => IfZero(Int, Gt, at.target()?),
    0x9e "ifle" => IfZero(Int, Le, at.target()?),
    0x9f "if_icmpeq" => If(Int, Eq, at.target()?),
    0xa0 "if_icmpne" => If(Int, Ne, at.target()?),
    0xa1 "if_icmplt" => If(Int, Lt, at.target()?),
    0xa2 "if_icmpge" => If(Int, Ge, at.target()?),
    0xa3 "if_icmpgt" => If(Int, Gt, at.target()?),
    0xa4 "if_icmple" => If(Int, Le, at.target()?),
    0xa5 "if_acmpeq" => If(Ref, Eq, at.target()?),
    0xa6 "if_acmpne" => If(Ref, Ne, at.target()?),
    0xa7 "goto" => Goto(at.target()?),
    0xa8 "jsr" => Jsr(at.target()?),
    0xa9 "ret" => Ret(at.local()?),
    0xaa "tableswitch" => Op::Switch(at.switch(true)?),
    0xab "lookupswitch" => Op::Switch(at.switch(false)?),
    0xac "ireturn" => Return(Some(Int)),
    0xad "lreturn" => Return(Some(Long)),
    0xae "freturn" => Return(Some(Float)),
    0xaf "dreturn" => Return(Some(Double)),
    0xb0 "areturn" => Return(Some(Ref)),
    0xb1 "return" => Return(None),
    0xb2 "getstatic" => GetStatic(at.index()?),
    0xb3 "putstatic" => PutStatic(at.index()?),
    0xb4 "getfield" => GetField(at.index()?),
    0xb5 "putfield" => PutField(at.index()?),
    0xb6 "invokevirtual" => Invoke(Dispatch::Virtual, at.index()?),
    0xb7 "invokespecial" => Invoke(Dispatch::Special, at.index()?),
    0xb8 "invokestatic" => Invoke(Dispatch::Static, at.index()?),
    0xb9 "invokeinterface" => at.interface_call()?,
    0xba "invokedynamic" => at.dynamic_call()?,
    0xbb "new" => New(at.index()?),
    0xbc "newarray" => NewPrimitiveArray(at.element()?),
    0xbd "anewarray" => NewReferenceArray(at.index()?),
    0xbe "arraylength" => ArrayLength,
    0xbf "athrow" => Throw,
    0xc0 "checkcast" => CheckCast(at.index()?),
    0xc1 "instanceof" => InstanceOf(at.index()?),
    0xc2 "monitorenter" => MonitorEnter,
    0xc3 "monitorexit" => MonitorExit,
    0xc5 "multianewarray" => NewMultiArray(at.index()?, at.reader.u8()?),
    0xc6 "ifnull" => IfZero(Ref, Eq, at.target()?),
    0xc7 "ifnonnull" => IfZero(Ref, Ne, at.target()?),
    0xc8 "goto_w" => Goto(at.far_target()?),
    0xc9 "jsr_w" => Jsr(at.far_target()?),
}

/// The bytes after an opcode.
pub(super) struct Operands<'a> {
    pub reader: Reader<'a>,
    pub offset: u16,
    pub code_length: u16,
    pub wide: bool,
    /// Set by a bad operand that leaves the instruction's length known.
    pub fault: Option<DecodeError>,
}

type Decoded<T> = Result<T, DecodeError>;

impl<'a> Operands<'a> {
    #[inline]
    fn byte(&mut self) -> Decoded<i16> {
        Ok((self.reader.u8()? as i8).into())
    }

    #[inline]
    fn short(&mut self) -> Decoded<i16> {
        Ok(self.reader.u16()? as i16)
    }

    #[inline]
    fn word(&mut self) -> Decoded<i32> {
        Ok(self.reader.u32()? as i32)
    }

    #[inline]
    fn local(&mut self) -> Decoded<u16> {
        Ok(if self.wide { self.reader.u16()? } else { self.reader.u8()?.into() })
    }

    #[inline]
    fn step(&mut self) -> Decoded<i16> {
        if self.wide { self.short() } else { self.byte() }
    }

    #[inline]
    fn index(&mut self) -> Decoded<PoolIndex> {
        Ok(self.reader.index()?)
    }

    #[inline]
    fn narrow_index(&mut self) -> Decoded<PoolIndex> {
        Ok(PoolIndex(self.reader.u8()?.into()))
    }

    #[inline]
    fn target(&mut self) -> Decoded<u16> {
        self.short().map(|jump| self.land(jump.into()))
    }

    fn far_target(&mut self) -> Decoded<u16> {
        self.word().map(|jump| self.land(jump))
    }

    #[inline]
    fn land(&mut self, jump: i32) -> u16 {
        let target = i64::from(self.offset) + i64::from(jump);
        self.expect((0..self.code_length.into()).contains(&target), DecodeError::Target);
        target as u16
    }

    #[inline]
    fn expect(&mut self, condition: bool, fault: DecodeError) {
        if !condition {
            self.fault = Some(fault);
        }
    }

    fn element(&mut self) -> Decoded<Storage> {
        use Storage::*;
        let code = usize::from(self.reader.u8()?).wrapping_sub(4);
        self.expect(code < 8, DecodeError::Operand);
        Ok([Boolean, Char, Float, Double, Byte, Short, Int, Long][code % 8])
    }

    fn interface_call(&mut self) -> Decoded<Op<'a>> {
        let (method, [slots, reserved]) = (self.index()?, self.reader.array()?);
        self.expect(reserved == 0, DecodeError::Operand);
        Ok(Op::Invoke(Dispatch::Interface(slots), method))
    }

    fn dynamic_call(&mut self) -> Decoded<Op<'a>> {
        let (site, reserved) = (self.index()?, self.reader.u16()?);
        self.expect(reserved == 0, DecodeError::Operand);
        Ok(Op::Invoke(Dispatch::Dynamic, site))
    }

    fn switch(&mut self, dense: bool) -> Decoded<Switch<'a>> {
        let zero_padding = self.reader.bytes(usize::from(3 - self.offset % 4))?.iter().all(|&byte| byte == 0);
        let default = self.far_target()?;
        let (low, words) = if dense {
            let (low, high) = (self.word()?, self.word()?);
            if low > high {
                return Err(DecodeError::Operand);
            }
            (Some(low), i64::from(high) - i64::from(low) + 1)
        } else {
            (None, i64::from(self.word()?) * 2)
        };
        let length = usize::try_from(words * 4).map_err(|_| DecodeError::Operand)?;
        let words = self.reader.bytes(length)?.as_chunks().0;
        let switch = Switch { default, zero_padding, origin: self.offset, low, words };
        switch.jumps().for_each(|(_, jump)| _ = self.land(jump));
        Ok(switch)
    }
}
