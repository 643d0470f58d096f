//! Memory for code. It is mapped twice, to write through one view and run through the other, so that functions
//! pack tightly and no page is ever both writable and executable. The memory is anonymous where it can be, because
//! `perf` uses a map of names only for such memory.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use cortado_runtime::memory::FreeRuns;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Module, ModuleError, ModuleReloc, ModuleResult, default_libcall_names};
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use super::CompiledCode;
use crate::arch;
use crate::machine_code::MachineCode;

const SIZE: usize = 512 << 20;
/// Functions start on this boundary, so no two share a granule.
const GRANULE: usize = 64;

pub struct Arena {
    writable: usize,
    executable: usize,
    /// Whether the views are those of [`file_views`].
    is_emulated: bool,
    used: AtomicUsize,
    /// Offsets below `used`.
    free: Mutex<FreeRuns>,
    /// For each granule, a pointer to the code that covers it.
    owners: MmapRaw,
    #[expect(clippy::vec_box, reason = "`owners` points into the boxes")]
    codes: Mutex<Vec<Box<CompiledCode>>>,
}

/// Where a function can be run.
#[derive(Clone, Copy)]
pub struct Placement {
    pub start: usize,
    pub size: usize,
}

/// The extra byte keeps the return address of a last call inside its function.
fn footprint(size: usize) -> usize {
    (size + 1).next_multiple_of(GRANULE)
}

/// Lends the arena to one short-lived module.
struct Provider(&'static Arena);

impl JITMemoryProvider for Provider {
    fn allocate(&mut self, size: usize, _align: u64, _kind: JITMemoryKind) -> io::Result<*mut u8> {
        let size = footprint(size);
        let claim = |used: usize| Some(used + size).filter(|&end| end <= SIZE);
        let reused = self.0.free.lock().take(size);
        let offset = reused.map_or_else(|| self.0.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim), Ok);
        Ok((self.0.writable + offset.map_err(|_| io::Error::other("the code arena is full"))?) as *mut u8)
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}

fn checked(view: *mut c_void) -> io::Result<usize> {
    if view == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(view as usize) }
}

/// Shared memory that is never unmapped, of a file or of none.
fn map(file: Option<&File>) -> io::Result<usize> {
    let (source, file) = file.map_or((libc::MAP_ANONYMOUS, -1), |file| (0, file.as_raw_fd()));
    let flags = libc::MAP_SHARED | libc::MAP_NORESERVE | source;
    // SAFETY: the mapping is new.
    checked(unsafe { libc::mmap(std::ptr::null_mut(), SIZE, libc::PROT_READ | libc::PROT_WRITE, flags, file, 0) })
}

fn anonymous_views() -> io::Result<(usize, usize)> {
    let first = map(None)?;
    // SAFETY: remapping no bytes of a shared mapping makes a second view of its pages, and leaves the first.
    Ok((first, checked(unsafe { libc::mremap(first as _, 0, SIZE, libc::MREMAP_MAYMOVE) })?))
}

/// For qemu-user, which cannot make a second view of anonymous memory.
fn file_views() -> io::Result<(usize, usize)> {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    let file = unsafe {
        match libc::memfd_create(c"cortado-code".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            descriptor => File::from_raw_fd(descriptor),
        }
    };
    file.set_len(SIZE as u64)?;
    Ok((map(Some(&file))?, map(Some(&file))?))
}

/// Leaves a view readable, with `permission` besides.
fn protect(view: usize, permission: c_int) -> io::Result<()> {
    // SAFETY: nothing is written through this view.
    match unsafe { libc::mprotect(view as _, SIZE, libc::PROT_READ | permission) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

impl Arena {
    pub fn new() -> io::Result<Self> {
        arch::prepare_to_publish()?;
        let anonymous = anonymous_views();
        let is_emulated = anonymous.is_err();
        let (writable, executable) = anonymous.or_else(|_| file_views())?;
        protect(executable, libc::PROT_EXEC)?;
        Ok(Self {
            writable,
            executable,
            is_emulated,
            used: AtomicUsize::new(0),
            free: Mutex::default(),
            owners: MmapOptions::new().len(SIZE / GRANULE * size_of::<usize>()).no_reserve_swap().map_anon()?.into(),
            codes: Mutex::default(),
        })
    }

    /// Copies in and relocates a function's code. Its relocations are all absolute, so they hold
    /// in both views.
    pub fn place(
        &'static self,
        isa: OwnedTargetIsa,
        function: &Function,
        code: &MachineCode,
    ) -> Result<Placement, Box<ModuleError>> {
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.memory_provider(Box::new(Provider(self)));
        let mut module = JITModule::new(builder);
        let id = module.declare_anonymous_function(&function.signature)?;
        let relocations: Vec<_> =
            code.relocations.iter().map(|reloc| ModuleReloc::from_mach_reloc(reloc, function, id)).collect();
        module.define_function_bytes(id, GRANULE as u64, &code.bytes, &relocations)?;
        module.finalize_definitions()?;
        let offset = module.get_finalized_function(id) as usize - self.writable;
        Ok(Placement { start: self.executable + offset, size: code.bytes.len() })
    }

    fn owner(&self, address: usize) -> Option<&AtomicPtr<CompiledCode>> {
        let offset = Some(address.wrapping_sub(self.executable)).filter(|&offset| offset < SIZE)?;
        // SAFETY: the table has an aligned, zeroed word for each granule.
        Some(unsafe { &*self.owners.as_ptr().cast::<AtomicPtr<CompiledCode>>().add(offset / GRANULE) })
    }

    /// Makes the code findable by its addresses, and fit for any thread to run. This must come before it can be entered.
    pub fn register(&self, code: CompiledCode) -> &CompiledCode {
        let placement = code.placement;
        self.set_owner(placement, &raw mut **self.codes.lock().push_mut(Box::new(code)));
        arch::publish_code(placement.start..placement.start + placement.size);
        self.code_at(placement.start).expect("it was just registered")
    }

    fn set_owner(&self, Placement { start, size }: Placement, code: *mut CompiledCode) {
        let owners = (start..=start + size).step_by(GRANULE).filter_map(|address| self.owner(address));
        owners.for_each(|owner| owner.store(code, Ordering::Release));
    }

    /// Frees the code that `keep` refuses, which nothing may be running or about to enter.
    pub(super) fn retain(&self, mut keep: impl FnMut(&CompiledCode) -> bool) {
        for code in self.codes.lock().extract_if(.., |code| !keep(code)) {
            self.set_owner(code.placement, std::ptr::null_mut());
            let offset = code.entry() - self.executable;
            self.free.lock().add(offset..offset + footprint(code.placement.size));
        }
    }

    /// Must follow freeing, while no thread runs compiled code. qemu-user sees no write through the other view, and would
    /// run its translations of the freed code in place of new code, unless the pages stop being executable.
    pub(super) fn forget_translations(&self) {
        for permission in [libc::PROT_NONE, libc::PROT_EXEC].into_iter().filter(|_| self.is_emulated) {
            protect(self.executable, permission).expect("the view has had these permissions");
        }
    }

    #[inline]
    pub fn code_at(&self, address: usize) -> Option<&CompiledCode> {
        // SAFETY: a pointer in the table is to a box in `codes`.
        unsafe { self.owner(address)?.load(Ordering::Acquire).as_ref() }
    }
}
