//! The results of `cortado diff`, as text, JSON and JUnit's XML.

use std::time::Duration;
use std::{fmt, io};

use cortado_reports::{printable, printable_lines, style};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde_json::{Value, json};

use crate::{Grade, Verdict};

/// Goes up when a field changes its meaning or goes away.
const JSON_VERSION: u32 = 1;

/// One program's result. It displays as its part of the report.
pub struct Entry {
    pub name: String,
    pub elapsed: Duration,
    /// Or why there is none.
    pub verdict: Result<Verdict, String>,
}

pub struct Report {
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn grade(&self) -> Grade {
        self.verdict.as_ref().map_or(Grade::Trouble, Verdict::grade)
    }

    fn details(&self) -> String {
        match &self.verdict {
            Ok(verdict) => verdict.to_string(),
            Err(trouble) => printable_lines(trouble).lines().flat_map(|it| ["  ", it, "\n"]).collect(),
        }
    }

    fn json(&self) -> Value {
        let mut entry = json!({ "name": self.name, "result": self.grade(), "seconds": self.elapsed.as_secs_f64() });
        match &self.verdict {
            Ok(verdict) => {
                entry["unstable"] = json!(verdict.instabilities);
                entry["modes"] = verdict.findings.iter().map(|(mode, finding)| (mode, json!(finding))).collect();
                entry["bisection"] = json!(verdict.bisection);
            }
            Err(trouble) => entry["trouble"] = json!(trouble),
        }
        entry
    }

    fn write_junit(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let (name, time) = (printable(&self.name), format!("{:.3}", self.elapsed.as_secs_f64()));
        let attributes = [("classname", "cortado.diff"), ("name", &name), ("time", &time)];
        let case = xml.create_element("testcase").with_attributes(attributes);
        let Some(tag) = junit_tag(self.grade()) else { return case.write_empty().map(drop) };
        let content = case.write_inner_content(|xml| {
            let element = xml.create_element(tag).with_attribute(("message", &*self.grade().to_string()));
            element.write_text_content(BytesText::new(&self.details())).map(drop)
        });
        content.map(drop)
    }
}

fn junit_tag(grade: Grade) -> Option<&'static str> {
    match grade {
        Grade::Agrees => None,
        Grade::Unstable | Grade::MathLastBit => Some("skipped"),
        Grade::Differs => Some("failure"),
        Grade::Trouble => Some("error"),
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let grade = match self.grade() {
            grade @ Grade::Agrees => style(grade).green(),
            grade @ (Grade::Unstable | Grade::MathLastBit) => style(grade).yellow(),
            grade @ (Grade::Differs | Grade::Trouble) => style(grade).red().bold(),
        };
        write!(f, "{}: {grade}\n{}", printable(&self.name), self.details())
    }
}

impl Report {
    /// That of the entry which fared worst.
    pub fn grade(&self) -> Grade {
        self.entries.iter().map(Entry::grade).fold(Grade::Agrees, Ord::max)
    }

    /// One line that counts the cases.
    pub fn summary(&self) -> String {
        let count = |grade| self.entries.iter().filter(|entry| entry.grade() == grade).count();
        let others = [
            (Grade::Unstable, "unstable"),
            (Grade::MathLastBit, "apart in Math's last bit"),
            (Grade::Differs, "different"),
            (Grade::Trouble, "in trouble"),
        ];
        let others = others.into_iter().filter(|&(grade, _)| count(grade) > 0);
        let others: String = others.map(|(grade, words)| format!(", {} {words}", count(grade))).collect();
        format!("{} of {} cases agree{others}", count(Grade::Agrees), self.entries.len())
    }

    pub fn json(&self) -> Value {
        let cases: Vec<_> = self.entries.iter().map(Entry::json).collect();
        json!({ "format": "cortado-diff", "version": JSON_VERSION, "result": self.grade(), "cases": cases })
    }

    pub fn junit(&self) -> io::Result<Vec<u8>> {
        let count = |tag| self.entries.iter().filter(|entry| junit_tag(entry.grade()) == Some(tag)).count().to_string();
        let (tests, [failures, errors, skipped]) =
            (self.entries.len().to_string(), ["failure", "error", "skipped"].map(count));
        let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuite")
            .with_attributes([("name", "cortado diff"), ("tests", &tests)])
            .with_attributes([("failures", &*failures), ("errors", &errors), ("skipped", &skipped)])
            .write_inner_content(|xml| self.entries.iter().try_for_each(|entry| entry.write_junit(xml)))?;
        Ok([xml.into_inner(), b"\n".into()].concat())
    }
}
