use cortado_ssa::Value;
use cranelift_entity::EntityRef;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic};

use super::*;
use crate::machine_code::{Call, Mark, Part, Role, Span};

/// The bytes of some instructions, which are never run, and how many of them are hot.
macro_rules! assembled {
    ($($hot:literal)* ; $($cold:literal)*) => {{
        let (start, cold, end): (*const u8, usize, usize);
        // SAFETY: the code only takes addresses, and jumps over the bytes between them.
        unsafe {
            std::arch::asm!(
                "lea {0}, [rip + 7f]", "lea {1}, [rip + 8f]", "lea {2}, [rip + 9f]", "jmp 9f",
                "7:", $($hot,)* "8:", $($cold,)* "9:",
                out(reg) start, out(reg) cold, out(reg) end,
            );
            (std::slice::from_raw_parts(start, end - start.addr()), cold - start.addr())
        }
    }};
}

/// Every branch may be a null check, every call takes one argument, and a loop runs ten times.
fn machine_code((bytes, hot): (&[u8], usize)) -> MachineCode {
    let mut code = MachineCode { bytes: bytes.into(), ..MachineCode::default() };
    let all: Vec<_> = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().collect();
    for x86 in &all {
        let loops = all
            .iter()
            .filter(|jump| jump.is_jmp_short() && (jump.near_branch_target()..=jump.ip()).contains(&x86.ip()));
        let frequency = if x86.ip() < hot as u64 { 10f32.powi(loops.count() as i32) } else { 0.0 };
        let is_call = x86.mnemonic() == Mnemonic::Call;
        let role = if is_call { Role::Leaf { integers: 1 } } else { Role::NullCheck };
        let mark = Mark { part: Part::Node(Value::new(0)), role, frequency };
        code.spans.push(Span { range: x86.ip32()..x86.next_ip32(), mark: Some(mark) });
        code.calls.extend(is_call.then(|| Call {
            return_offset: x86.next_ip32(),
            role,
            landing_pad: None,
            roots: [].into(),
        }));
    }
    code
}

fn polished(assembled: (&[u8], usize)) -> String {
    disassemble(&polish_for(&machine_code(assembled), false))
}

#[test]
fn copies_of_the_thread_and_the_stack_pointer_go() {
    insta::assert_snapshot!(polished(assembled!(
        "mov rcx, r15" "mov rcx, [rcx + 32]" "mov rdx, rsp" "cmp rdx, rcx" "jb 8f"
        "mov eax, esi" "add eax, 1" "ret";
        "ud2"
    )));
}

#[test]
fn a_slot_is_read_from_its_register_until_a_call() {
    insta::assert_snapshot!(polished(assembled!(
        "mov [rsp + 8], rbx" "mov rdi, [rsp + 8]" "mov rsi, rbx" "mov rax, [rdi + 24]" "call rax"
        "mov rax, [rsp + 8]" "ret";
    )));
}

#[test]
fn a_slot_is_named_in_place_unless_its_address_is_needed() {
    let fused = polished(assembled!("lea rcx, [rsp + 16]" "add eax, [rcx]" "ret";));
    let needed = polished(assembled!("lea rax, [rsp + 16]" "add rax, [rax]" "ret";));
    assert!(fused.contains("add eax, [rsp+0x10]") && !fused.contains("lea"), "{fused}");
    assert!(needed.contains("lea rax"), "{needed}");
}

#[test]
fn a_null_check_is_left_to_its_access_and_the_reference_stays_compressed() {
    insta::assert_snapshot!(polished(assembled!(
        "mov ecx, [rsi + 8]" "rorx rdx, rcx, 61" "test rdx, rdx" "je 8f"
        "mov eax, [rdx + 12]" "cmp eax, 5" "jg 2f" "ret";
        "ud2" "2:" "mov rax, rdx" "ret"
    )));
}

#[test]
fn a_null_check_stays_before_what_its_exit_could_see() {
    let before_a_store = assembled!("test rsi, rsi" "je 8f" "mov [rdi + 8], eax" "mov eax, [rsi + 8]" "ret"; "ud2");
    let before_a_write = assembled!("test rsi, rsi" "je 8f" "mov edx, 1" "mov eax, [rsi + 8]" "add eax, edx" "ret"; "mov eax, edx" "ret");
    let before_a_far_field = assembled!("test rsi, rsi" "je 8f" "mov eax, [rsi + 4096]" "ret"; "ud2");
    for code in [before_a_store, before_a_write, before_a_far_field].map(polished) {
        assert!(code.contains("test rsi, rsi") && !code.contains("if null"), "{code}");
    }
}

#[test]
fn an_index_is_extended_unless_its_upper_half_is_known_to_be_zero() {
    let known = polished(assembled!("add esi, edx" "mov ecx, esi" "mov eax, [rdi + 4 * rcx]" "ret";));
    let unknown = polished(assembled!("mov ecx, esi" "mov eax, [rdi + 4 * rcx]" "ret";));
    assert!(known.contains("[rdi+rsi*4]") && !known.contains("ecx"), "{known}");
    assert!(unknown.contains("mov ecx, esi"), "{unknown}");
}

#[test]
fn a_loop_that_is_tested_at_its_top_is_turned_round() {
    insta::assert_snapshot!(polished(assembled!(
        "xor eax, eax" "2:" "cmp eax, esi" "jge 3f" "add eax, edx" "jmp 2b" "3:" "ret";
    )));
}

#[test]
fn no_hot_jump_touches_the_end_of_a_window_where_that_is_slow() {
    let code = machine_code(assembled!(
        ".rept 40" "add eax, [rsi + 8]" "cmp eax, 0x12345" "ja 8f" "cmp eax, edx" "je 8f" ".endr" "ret";
        "ud2"
    ));
    let offenders = |has_jump_erratum| {
        let all: Vec<_> = decode::instructions(&polish_for(&code, has_jump_erratum)).collect();
        let jumps = all.array_windows().filter(|[_, jump]| jump.flow_control() == FlowControl::ConditionalBranch);
        jumps.filter(|[compare, jump]| compare.ip() / 32 != jump.next_ip() / 32).count()
    };
    assert!(offenders(false) > 0);
    assert_eq!(offenders(true), 0);
}
