//! Seeded random programs, run both as bytecode and as register code.

use cortado_classfile::ClassFile;
use cortado_classfile::bytecode::{Comparison, Instruction, Op, Operator};
use cortado_regcode::{Insn, InsnIndex, Liveness, Operand, Options, RegisterCode};
use fastrand::Rng;

use crate::{assemble, class_file, support, translate};

/// Each statement with how many operands it needs and by how many it changes their number.
const STATEMENTS: &[(&str, i32, i32)] = &[
    ("iload $", 0, 1),
    ("iload $", 0, 1),
    ("bipush $", 0, 1),
    ("istore $", 1, -1),
    ("iinc $ 7", 0, 0),
    ("pop", 1, -1),
    ("swap", 2, 0),
    ("dup", 1, 1),
    ("dup_x1", 2, 1),
    ("dup_x2", 3, 1),
    ("dup2", 2, 2),
    ("dup2_x1", 3, 2),
    ("dup2_x2", 4, 2),
    ("iadd", 2, -1),
    ("isub", 2, -1),
    ("idiv", 2, -1),
    ("iflt >", 1, -1),
    ("if_icmplt >", 2, -2),
    ("jsr subroutine", 0, 0),
];

/// A program on four `int` locals whose result depends on all of its final state. Branches go forward.
fn program(rng: &mut Rng) -> String {
    let (mut source, mut depth, mut open) = (String::from("start:\n"), 0, Vec::new());
    for label in 0..rng.u32(5..40) {
        let (statement, needs, change) = STATEMENTS[rng.usize(..STATEMENTS.len())];
        if depth >= needs {
            depth += change;
            source += &statement.replace('$', &rng.u8(..4).to_string()).replace('>', &format!("l{label}"));
            open.extend(statement.contains('>').then_some((label, depth)));
        }
        for (label, _) in open.extract_if(.., |&mut (_, wanted)| wanted == depth && rng.bool()) {
            source += &format!("| l{label}:");
        }
        source += "\n";
    }
    let digest = |depth| {
        "iload_0 | iload_1 | iload_2 | iload_3 |".to_owned() + &"dup | iadd | isub |".repeat(depth + 3) + "ireturn\n"
    };
    source += &digest(depth as usize);
    for (label, depth) in open {
        source += &format!("l{label}: | {}", digest(depth as usize));
    }
    source
        + "subroutine: | astore 4 | iload_0 | iload_1 | istore_0 | istore_1 | ret 4 | catch: | pop |"
        + &digest(0)
        + ".catch start catch catch"
}

fn run_bytecode(class: &ClassFile, arguments: [i32; 4]) -> i32 {
    let code = class.code(&class.methods[0]).unwrap();
    let (mut locals, mut stack, mut offset) = ([&arguments[..], &[0]].concat(), Vec::<i32>::new(), 0);
    loop {
        let instruction = Instruction::decode(code.bytecode, offset).unwrap();
        offset = instruction.next;
        let top = stack.len();
        match instruction.op {
            Op::Const(_, value) => stack.push(value.into()),
            Op::Load(_, slot) => stack.push(locals[usize::from(slot)]),
            Op::Store(_, slot) => locals[usize::from(slot)] = stack.pop().unwrap(),
            Op::Increment(slot, step) => locals[usize::from(slot)] += i32::from(step),
            Op::Pop(_) => stack.truncate(top - 1),
            Op::Swap => stack.swap(top - 1, top - 2),
            Op::Dup { slots, under } => {
                let (copy, at) = (stack[top - usize::from(slots)..].to_vec(), top - usize::from(slots + under));
                stack.splice(at..at, copy);
            }
            Op::Arithmetic(_, operator) => match (operator, stack.pop().unwrap(), stack.pop().unwrap()) {
                (Operator::Add, b, a) => stack.push(a.wrapping_add(b)),
                (Operator::Sub, b, a) => stack.push(a.wrapping_sub(b)),
                (_, 0, _) => (stack, offset) = (vec![0], code.exception_table().next().unwrap().target),
                (_, b, a) => stack.push(a.wrapping_div(b)),
            },
            op @ (Op::IfZero(_, Comparison::Lt, target) | Op::If(_, Comparison::Lt, target)) => {
                let b = if matches!(op, Op::If(..)) { stack.pop().unwrap() } else { 0 };
                offset = if stack.pop().unwrap() < b { target } else { offset };
            }
            Op::Jsr(target) => stack.push(std::mem::replace(&mut offset, target).into()),
            Op::Ret(slot) => offset = locals[usize::from(slot)] as u16,
            Op::Return(_) => return stack[top - 1],
            other => panic!("{other:?} is not generated"),
        }
    }
}

/// Wipes the registers that are not live before each step, so that a gap in liveness shows.
fn run_registers(code: &RegisterCode, arguments: &[u64]) -> i32 {
    let liveness = Liveness::compute(code);
    let mut registers: Vec<_> = arguments.iter().copied().map(Some).collect();
    let mut at = InsnIndex(0);
    loop {
        let old = std::mem::replace(&mut registers, vec![None; code.registers.into()]);
        liveness.before(code, at).iter().for_each(|live| registers[live.reg.index()] = old[live.reg.index()]);
        let read = |operand| match operand {
            Operand::Reg(reg) => registers[reg.index()].unwrap(),
            Operand::Imm(value) => i64::from(value) as u64,
        };
        let (mut next, mut result) = (at.next(), None);
        match code[at] {
            Insn::Const { dst, bits, .. } => result = Some((dst, bits)),
            Insn::Move { dst, src, .. } => result = Some((dst, read(Operand::Reg(src)))),
            Insn::Binary { op, rhs, .. } if op.divides_integers() && read(rhs) as i32 == 0 => {
                next = code.handlers_at(at).next().unwrap().target;
            }
            Insn::Binary { op, dst, lhs, rhs } => result = Some((dst, op.eval([read(Operand::Reg(lhs)), read(rhs)]))),
            Insn::Branch { kind, condition, lhs, rhs, target } => {
                next = if condition.eval(kind, read(Operand::Reg(lhs)), read(rhs)) { target } else { next };
            }
            Insn::Jump { target } => next = target,
            Insn::LoopHeader => {}
            Insn::Return { value } => return read(Operand::Reg(value.unwrap().reg)) as i32,
            ref other => panic!("{other} is not generated"),
        }
        result.into_iter().for_each(|(dst, bits)| registers[dst.index()] = Some(bits));
        at = next;
    }
}

#[test]
fn register_code_computes_what_bytecode_does() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let source = program(&mut rng);
        let (class, code) = (assemble("(IIII)I", &source), translate("(IIII)I", &source).unwrap());
        for _ in 0..3 {
            let arguments = [(); 4].map(|()| rng.i32(-20..20));
            let result = run_registers(&code, &arguments.map(|argument| argument as u64));
            assert_eq!(result, run_bytecode(&class, arguments), "{arguments:?}\n{source}\n{code}");
        }
    }
}

#[test]
fn fused_comparisons_agree_with_unfused_ones() {
    let numbers = [-1.0, -0.0, 0.0, 1.0, f64::NAN].map(f64::to_bits);
    for compare in ["dcmpl", "dcmpg"] {
        for branch in ["ifeq", "ifne", "iflt", "ifle", "ifgt", "ifge"] {
            let [fused, unfused] = ["", "nop"].map(|gap| {
                let source = format!("dload_0 | dload_2 | {compare} | {gap} | {branch} yes | iconst_0 | ireturn | yes: | iconst_1 | ireturn");
                translate("(DD)I", &source).unwrap()
            });
            assert_eq!(fused.insns.len() + 1, unfused.insns.len());
            for pair in numbers.iter().flat_map(|&a| numbers.map(|b| [a, b])) {
                assert_eq!(
                    run_registers(&fused, &pair),
                    run_registers(&unfused, &pair),
                    "{compare} {branch} {pair:x?}"
                );
            }
        }
    }
}

#[test]
fn damaged_methods_give_an_error_or_well_formed_code() {
    let mut rng = Rng::with_seed(2);
    let compiled = support::class_files("translation/Samples.java").into_iter().max_by_key(Vec::len).unwrap();
    let mut refused = 0;
    for round in 0..6000 {
        let mut bytes = if round % 4 == 0 { compiled.clone() } else { class_file("(IIII)I", &program(&mut rng)) };
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
        }
        let Ok(class) = ClassFile::parse(bytes.into()) else { continue };
        for method in &class.methods {
            let Ok(code) = RegisterCode::translate(&class, method, Options::default()) else {
                refused += 1;
                continue;
            };
            assert!(!code.insns.last().unwrap().falls_through());
            assert!(
                Liveness::compute(&code).before(&code, InsnIndex(0)).iter().all(|live| live.reg.0 < code.registers)
            );
        }
    }
    assert!(refused > 1000, "only {refused} methods were damaged");
}
