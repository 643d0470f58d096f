//! The compiler's remarks and reasons in plain words.

use std::cmp::Reverse;

use cortado_harness::recording::ObstacleKind;
use cortado_jit::remarks::{Check, Escape, Remark};
use cortado_runtime::{ClassRef, MethodRef};

const LISTED_RECEIVERS: usize = 4;

pub fn method(method: MethodRef) -> String {
    format!("{}.{}", method.class, method.name())
}

/// As source code has it, without its package.
fn class(class: ClassRef) -> String {
    match class.element() {
        Some(element) => self::class(element) + "[]",
        None => class.to_string().rsplit('.').next().unwrap_or_default().into(),
    }
}

pub fn remark(remark: &Remark) -> (ObstacleKind, String) {
    match *remark {
        Remark::NotInlined { callee, refusal } => {
            (ObstacleKind::NotInlined, format!("{}.{} was not inlined: {refusal}", class(callee.class), callee.name()))
        }
        Remark::Megamorphic { ref receivers, others } => (ObstacleKind::Megamorphic, megamorphic(receivers, others)),
        Remark::UnknownTarget => {
            (ObstacleKind::UnknownTarget, "a call whose target is known only at run time cannot be inlined".into())
        }
        Remark::CheckInLoop(check) => {
            let text = match check {
                Check::Bounds => "a bounds check is left in the loop: the index is not known to be in range",
                Check::Null => "a null check is left in the loop",
                Check::Type => "a check of an object's class is left in the loop",
                Check::ArrayStore => "a check that the array can hold the value is left in the loop",
                Check::Zero => "a check for division by zero is left in the loop",
            };
            (ObstacleKind::CheckInLoop, text.into())
        }
        Remark::Allocation { class: allocated, escape } => {
            let reason = match escape {
                Escape::StoredInField(field) => format!("it is stored in {}.{}", class(field.class), field.name()),
                Escape::StoredInArray => "it is stored in an array".into(),
                Escape::Passed(Some(to)) => {
                    format!("it goes to {}.{}, which is not inlined", class(to.class), to.name())
                }
                Escape::Passed(None) => "it goes to a call that is not inlined".into(),
                Escape::Returned => "it is returned to a caller that did not inline this code".into(),
                Escape::Thrown => "it is thrown".into(),
                Escape::Merged => "it shares a variable with other objects".into(),
                Escape::Otherwise if allocated.is_array() => "it is long, or its length or an index varies".into(),
                Escape::Otherwise => "its identity is needed".into(),
            };
            (ObstacleKind::Allocation, format!("a new {} escapes to the heap: {reason}", class(allocated)))
        }
        Remark::Lock => (ObstacleKind::Lock, "a lock is taken on an object that other threads may see".into()),
    }
}

fn megamorphic(receivers: &[(ClassRef, u32)], others: u32) -> String {
    let mut receivers = receivers.to_vec();
    receivers.sort_by_key(|&(_, count)| Reverse(count));
    let calls = |rows: &[(ClassRef, u32)]| rows.iter().map(|&(_, count)| f64::from(count)).sum::<f64>();
    let total = (calls(&receivers) + f64::from(others)).max(1.0);
    let (listed, rest) = receivers.split_at(receivers.len().min(LISTED_RECEIVERS));
    let rest = Some(("others".into(), calls(rest) + f64::from(others))).filter(|&(_, count)| count > 0.0);
    let rows = listed.iter().map(|&(receiver, count)| (class(receiver), f64::from(count))).chain(rest);
    let rows: Vec<_> = rows.map(|(name, count)| format!("{name} {:.0}%", 100.0 * count / total)).collect();
    format!("a megamorphic call is not inlined; its receivers are {}", rows.join(", "))
}

/// `reason` is the name that logs show. `None` if the code was not at fault.
pub fn deoptimization(reason: &str) -> Option<String> {
    let text = match reason {
        "tier-change" => return None,
        "exception" => "an instruction threw that never had",
        "untaken-path" => "a branch was taken that never had been",
        "unresolved" => "code was reached that had never run",
        "unexpected-type" => "an object was of a class not seen here before",
        "hoisted-check" | "conditional-check" => "a check failed that had been moved out of its loop",
        "loop-range" => "an index might have left its array, in a loop without bounds checks",
        "long-loop" => "a loop that had been short was long",
        "changed-divisor" => "a divisor changed that never had",
        "invalidated" => "a new class, a write to a field or a call site's new target ended what the code assumed",
        _ => "an assumption failed",
    };
    Some(format!("{text} ({reason})"))
}
