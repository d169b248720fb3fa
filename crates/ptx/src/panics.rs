//! The panic protocol: numbered sites in comments, and the code that records one for the host.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Function, Loc, Name, Position, SourceMap, Terminator};

use crate::names::PANIC_RECORD;
use crate::text::Json;

type Site = (Option<Position>, Option<Name>);

/// The distinct places and messages of a module's panics, numbered in order of appearance.
#[derive(Default)]
pub(crate) struct PanicSites {
    sites: Vec<Site>,
    by_site: FxHashMap<Site, u32>,
    by_loc: FxHashMap<(Loc, Option<Name>), u32>,
}

impl PanicSites {
    pub(crate) fn collect(&mut self, source: &SourceMap, func: &Function, order: &[Block]) {
        for &block in order {
            let Terminator::Panic(message) = *func.terminator(block) else { continue };
            let loc = func.terminator_loc(block);
            self.by_loc.entry((loc, message)).or_insert_with(|| {
                let site = (source.user_position(loc), message);
                *self.by_site.entry(site).or_insert_with(|| {
                    self.sites.push(site);
                    self.sites.len() as u32 - 1
                })
            });
        }
    }

    pub(crate) fn number(&self, loc: Loc, message: Option<Name>) -> u32 {
        self.by_loc[&(loc, message)]
    }

    pub(crate) fn declare(&self, source: &SourceMap, out: &mut String) {
        for (number, &(position, message)) in self.sites.iter().enumerate() {
            put!(*out, "// warpsmith-panic {\"version\":1,\"site\":", number as u32);
            if let Some(Position { file, line, column, .. }) = position {
                put!(*out, ",\"file\":", Json(&source.files[file].path), ",\"line\":", line);
                if column > 0 {
                    put!(*out, ",\"column\":", column);
                }
            }
            if let Some(message) = message {
                put!(*out, ",\"message\":", Json(source.name(message)));
            }
            out.push_str("}\n");
        }
        if !self.sites.is_empty() {
            put!(*out, ".visible .global .align 8 .u64 ", PANIC_RECORD, ";\n");
        }
    }
}

/// The registers of [`RECORD`].
pub(crate) const REGISTERS: &str = "\t.reg .b32 %panic<5>;\n\t.reg .b64 %record;\n\t.reg .pred %wanted;\n";

/// Where every panic of a function goes, with its site plus one in `%panic0`.
pub(crate) const RECORD: &str = "\
$panic:
\tld.global.u64 %record, [__warpsmith_panic_record];
\tsetp.ne.u64 %wanted, %record, 0;
\tmov.u32 %panic1, %tid.x;
\tmov.u32 %panic4, %tid.y;
\tmad.lo.s32 %panic1, %panic4, 2048, %panic1;
\tmov.u32 %panic4, %tid.z;
\tmad.lo.s32 %panic1, %panic4, 4194304, %panic1;
\tmov.u32 %panic2, %ctaid.x;
\tmov.u32 %panic3, %ctaid.y;
\tmov.u32 %panic4, %ctaid.z;
\tmad.lo.s32 %panic3, %panic4, 65536, %panic3;
\t@%wanted st.v4.u32 [%record], {%panic0, %panic1, %panic2, %panic3};
\tmembar.sys;
\ttrap;
\texit;
";
