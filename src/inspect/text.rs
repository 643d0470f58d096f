//! The report as text for people.

use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Result};

use super::layout::{Content, FieldReport, Layout, Slot};
use super::methods::{Execution, MethodReport};
use super::pool::{PoolEntry, Resolution};
use super::report::{ClassReport, Report};

/// The width of the column of bytecode. A longer instruction, such as a switch, pushes its neighbour to the right.
const BYTECODE_WIDTH: usize = 30;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.classes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl Display for ClassReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{} {}", self.kind, self.name)?;
        let list = |names: &Vec<String>| (!names.is_empty()).then(|| names.join(", "));
        let facts = [
            ("version", Some(self.version.clone())),
            ("superclass", self.superclass.clone()),
            ("interfaces", list(&self.interfaces)),
            ("module", Some(self.module.clone())),
            ("defining loader", Some(self.defining_loader.clone())),
            ("initiating loaders", self.initiating_loaders.as_ref().and_then(list)),
            ("state", self.state.map(Into::into)),
            ("cannot be linked", self.link_error.clone()),
        ];
        for (label, value) in facts {
            value.map_or(Ok(()), |value| writeln!(f, "  {label:<20}{value}"))?;
        }
        section(f, "Constant pool", &self.constant_pool)?;
        self.layout.fmt(f)?;
        section(f, "Vtable", &self.vtable)?;
        for table in &self.interface_tables {
            section(f, format_args!("Table for interface {}", table.interface), &table.slots)?;
        }
        self.methods.iter().try_for_each(|method| method.fmt(f))
    }
}

/// A heading and a line for each row, or nothing if there are no rows.
fn section(f: &mut Formatter, heading: impl Display, rows: &[impl Display]) -> Result {
    if !rows.is_empty() {
        writeln!(f, "\n{heading}")?;
    }
    rows.iter().try_for_each(|row| writeln!(f, "  {row}"))
}

impl Display for PoolEntry {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{:<6}{:<20}{}", format!("#{}", self.index), self.tag, self.value)?;
        self.resolution.as_ref().map_or(Ok(()), |resolution| write!(f, "\n{:28}{resolution}", ""))
    }
}

impl Display for Resolution {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Unresolved => f.write_str("unresolved"),
            Self::Resolved(target) => write!(f, "resolved to {}", target.to),
            Self::Failed { error } => write!(f, "failed with {error}"),
        }
    }
}

impl Display for FieldReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{} {}.{}", self.r#type, self.declaring_class, self.name)
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if let Some(size) = self.instance_size {
            writeln!(f, "\nInstance size: {size} bytes\n  offset  size")?;
        }
        for span in &self.instance_layout {
            let content: &dyn Display = match &span.content {
                Content::Header => &"(header)",
                Content::Field(field) => field,
                Content::Padding => &"(padding)",
            };
            writeln!(f, "  {:>6}{:>6}  {content}", span.offset, span.size)?;
        }
        section(f, "Static fields", &self.static_fields)
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let modifier = if self.r#abstract { "abstract " } else { "" };
        write!(f, "{:<4}{modifier}{} of {}", self.slot, self.method, self.declaring_class)?;
        self.error.as_ref().map_or(Ok(()), |error| write!(f, ": a call throws {error}"))
    }
}

impl Display for MethodReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "\nMethod {}", self.signature)?;
        self.execution.as_ref().map_or(Ok(()), |execution| execution.fmt(f))?;
        let mut rows = BTreeMap::<u16, (String, Vec<String>)>::new();
        for bytecode in &self.bytecode {
            rows.entry(bytecode.offset).or_default().0 = format!("{:>3}: {}", bytecode.offset, bytecode.text);
        }
        for insn in &self.register_code {
            rows.entry(insn.bytecode_offset).or_default().1.push(format!("@{:<3} {}", insn.index, insn.text));
        }
        for (mut left, right) in rows.into_values() {
            if right.is_empty() {
                writeln!(f, "  {left}")?;
            }
            for insn in right {
                writeln!(f, "  {:<BYTECODE_WIDTH$}  {insn}", std::mem::take(&mut left))?;
            }
        }
        self.handlers.iter().try_for_each(|handler| {
            let class = handler.catches.as_deref().unwrap_or("anything");
            writeln!(f, "  from {} until {}, catch {class} at {}", handler.start, handler.end, handler.target)
        })
    }
}

impl Display for Execution {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "  tier: {}", self.tier)?;
        for compiled in &self.compiled_loops {
            writeln!(f, "  loop at {}: {}", compiled.offset, compiled.tier)?;
        }
        for site in &self.patched_sites {
            let place = match (site.interpreter, site.compiled) {
                (true, true) => "the interpreter and compiled code",
                (true, false) => "the interpreter",
                _ => "compiled code",
            };
            writeln!(f, "  patched at {}: {}, in {place}", site.offset, site.instruction)?;
        }
        self.call_sites.iter().try_for_each(|site| writeln!(f, "  call site at {}: {}", site.offset, site.resolution))
    }
}
