//! The part of the executable that only the dynamic linker reads.

const DT_NULL: usize = 0;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;

// The linker defines both, in the executable itself.
unsafe extern "C" {
    static __ehdr_start: u8;
    static _DYNAMIC: [usize; 2];
}

/// Unmaps the pages of the relocations, which have been applied and would otherwise stay resident: half a megabyte.
pub(crate) fn release_relocations() {
    // SAFETY: the dynamic section is pairs of a tag and a value, up to a `DT_NULL`.
    let entries = (0..).map(|index| unsafe { (&raw const _DYNAMIC).add(index).read() });
    let value = |wanted| entries.clone().take_while(|&[tag, _]| tag != DT_NULL).find(|&[tag, _]| tag == wanted);
    let (Some([_, table]), Some([_, size])) = (value(DT_RELA), value(DT_RELASZ)) else { return };
    // Whether the dynamic linker has added the base to the value depends on its version.
    let base = (&raw const __ehdr_start).addr();
    let start = if table < base { base + table } else { table };
    // SAFETY: nothing needs the table any more, and the file would supply it again.
    unsafe { super::release(start..start + size) };
}
