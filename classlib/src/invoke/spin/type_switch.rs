//! Pattern switches on classes and strings, as `SwitchBootstraps.typeSwitch` specifies them.

use cortado_classfile::Constant;
use cortado_runtime::host::Adapter;
use cortado_runtime::{Kind, Result};

use super::{OBJECT, Site, write_entry};

pub(super) const FACTORY: &str = "java/lang/runtime/SwitchBootstraps";

/// The site takes a value and the label to start from, and gives the first label that matches.
pub(super) fn link(site: &Site) -> Result<Option<Adapter>> {
    let labels: Vec<_> = (0..site.arguments.len()).filter_map(|index| site.argument(index)).collect();
    let is_ordinary = site.descriptor == "(Ljava/lang/Object;I)I"
        && labels.iter().all(|label| matches!(label, Constant::Class(_) | Constant::String(_)));
    let Some(mut class) = site.nestmate("TypeSwitch").filter(|_| is_ordinary) else { return Ok(None) };
    site.arguments.iter().try_for_each(|&label| site.thread.load_constant(site.caller, label).map(drop))?;

    let count = labels.len() as i16;
    write_entry(&mut class, site.descriptor, |code| {
        code.load_parameter(1).short(count + 1);
        code.invoke("invokestatic", "java/util/Objects", "checkIndex", "(II)I").op("pop");
        let present = code.load_parameter(0).branch("ifnonnull");
        code.short(-1).finish(Some(Kind::Int));
        code.land(present);
        for (index, label) in (0..).zip(labels) {
            let skipped = code.load_parameter(1).short(index).branch("if_icmpgt");
            match label {
                Constant::Class(name) => code.load_parameter(0).class("instanceof", name),
                Constant::String(text) => {
                    code.string(text).load_parameter(0);
                    code.invoke("invokevirtual", "java/lang/String", "equals", &format!("({OBJECT})Z"))
                }
                _ => unreachable!("other labels are left to the library"),
            };
            let missed = code.branch("ifeq");
            code.short(index).finish(Some(Kind::Int));
            code.land(skipped).land(missed);
        }
        code.short(count).finish(Some(Kind::Int));
    });
    site.install(class, site.caller).map(Some)
}
