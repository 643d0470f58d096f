//! The access and property flags of classes, fields and methods (JVMS 4.1, 4.5, 4.6).

use crate::Version;

bitflags::bitflags! {
    /// Some bits have one meaning for a class, another for a field and a third for a method. Unassigned bits are kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SUPER = 0x0020;
        const SYNCHRONIZED = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

impl AccessFlags {
    /// The flags of a class or an interface. Compilers before Java 6 did not always mark an interface as abstract.
    pub(crate) fn of_class(bits: u16, version: Version) -> Self {
        let flags = Self::from_bits_retain(bits);
        if flags.contains(Self::INTERFACE) && version.major < Version::JAVA_6 { flags | Self::ABSTRACT } else { flags }
    }
}
