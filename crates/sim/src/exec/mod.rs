//! Runs a decoded program: a grid of blocks, a block of warps, a warp of paths.

mod block;
mod calls;
mod collective;
mod grid;
mod paths;
mod repeats;
mod warp;

use std::ops::Range;
use std::sync::Mutex;

pub(crate) use grid::{Ticket, run_grid};

use crate::error::Stop;
use crate::lanes::{Registers, per_lane};
use crate::memory::{Buffers, MAX_SHARED_BYTES};
use crate::program::{End, Origin, Place, Preset, Program, Special};
use crate::{Checks, Device, Error, Fault, Launch, Limits, LoadedModule, SourcePosition};

/// What the registers of all the warps of one block may take on the host.
const MAX_BLOCK_REGISTER_BYTES: u64 = 1 << 30;

/// What stays the same throughout a launch.
pub(crate) struct Context<'a> {
    module: &'a LoadedModule,
    pub(crate) program: &'a Program,
    pub(crate) buffers: &'a Buffers,
    pub(crate) launch: Launch,
    limits: Limits,
    pub(crate) checks: Checks,
    is_profiling: bool,
    launch_number: u64,
    pub(crate) output: &'a Mutex<Vec<u8>>,
    pub(crate) parameter_words: Vec<u32>,
    pub(crate) parameter_bytes: u32,
    /// Where each of the program's shared variables lies.
    pub(crate) shared_ranges: Vec<Range<u32>>,
    shared_bytes: u32,
    /// The presets that differ from warp to warp.
    warp_presets: Vec<(Place, Special)>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        device: &'a Device,
        module: &'a LoadedModule,
        program: &'a Program,
        launch: Launch,
        mut parameters: Vec<u8>,
    ) -> Result<Self, Error> {
        let (fixed, dynamic) = (program.static_shared_bytes, launch.shared_bytes);
        let shared_bytes = fixed.saturating_add(dynamic);
        if shared_bytes > MAX_SHARED_BYTES {
            return Err(Error::Launch(format!(
                "{fixed} bytes of static and {dynamic} of dynamic shared memory are past the limit of \
                 {MAX_SHARED_BYTES} for a block"
            )));
        }
        let [_, narrow, wide] = program.bank_sizes.map(u64::from);
        if (4 * narrow + 8 * wide) * launch.block.volume().next_multiple_of(32) > MAX_BLOCK_REGISTER_BYTES {
            let message =
                "the registers of one block are past the simulator's limit of 1 GiB; use a smaller block";
            return Err(Error::Launch(message.to_owned()));
        }
        let parameter_bytes = parameters.len() as u32;
        parameters.resize(parameters.len().next_multiple_of(4), 0);
        let ranges =
            program.shared_variables.iter().map(|it| it.bytes.clone().unwrap_or(fixed..shared_bytes));
        let warp_presets = program.presets.iter().filter_map(|&(place, preset)| match preset {
            Preset::Special(it @ (Special::Thread(_) | Special::Block(_) | Special::Warp)) => {
                Some((place, it))
            }
            _ => None,
        });
        Ok(Self {
            module,
            program,
            buffers: &device.buffers,
            launch,
            limits: device.limits,
            checks: Checks {
                shared_races: device.checks.shared_races && shared_bytes != 0,
                skipped_barriers: device.checks.skipped_barriers
                    && program.blocks.iter().any(|it| matches!(it.end, End::Barrier(_) | End::Collective(_))),
                ..device.checks
            },
            is_profiling: device.is_profiling,
            launch_number: device.launches,
            output: &device.output,
            parameter_words: parameters.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            parameter_bytes,
            shared_ranges: ranges.collect(),
            shared_bytes,
            warp_presets: warp_presets.collect(),
        })
    }

    /// A register file with every preset in place, as for the first warp of the first block.
    fn new_registers(&self) -> Registers {
        let mut registers = Registers::new(self.program.bank_sizes);
        for &(place, preset) in &self.program.presets {
            let bits = match preset {
                Preset::Bits(bits) => bits,
                Preset::DynamicShared(address) => {
                    address.wrapping_add(self.program.static_shared_bytes.into())
                }
                Preset::Variable(index, offset) => {
                    let address =
                        self.module.own_address(index).expect("decoding refuses an `.extern` variable");
                    address.wrapping_add_signed(offset)
                }
                Preset::LaunchNumber => self.launch_number,
                Preset::Parameter(index) => self.parameter_words[index as usize].into(),
                Preset::Special(special) => {
                    registers.narrow[place.slot as usize].0 = self.special(special, 0, 0);
                    continue;
                }
            };
            registers.fill(place, bits);
        }
        registers
    }

    fn special(&self, special: Special, block: u64, warp: u32) -> [u32; 32] {
        let Launch { grid, block: size, shared_bytes } = self.launch;
        match special {
            Special::Thread(0) if size.y == 1 && size.z == 1 => per_lane(|lane| 32 * warp + lane as u32),
            Special::Thread(axis) => {
                let stride: u32 = size.axes()[..axis].iter().product();
                per_lane(|lane| (32 * warp + lane as u32) / stride % size.axes()[axis])
            }
            Special::BlockSize(axis) => [size.axes()[axis]; 32],
            Special::Block(axis) => [grid.index_of(block).axes()[axis]; 32],
            Special::GridSize(axis) => [grid.axes()[axis]; 32],
            Special::Lane => per_lane(|lane| lane as u32),
            Special::Warp => [warp; 32],
            Special::LaneMask(wanted) => per_lane(|lane| {
                let parts = [(1 << lane) - 1, 1 << lane, !1 << lane];
                parts.into_iter().zip(wanted).map(|(part, wanted)| if wanted { part } else { 0u32 }).sum()
            }),
            Special::DynamicSharedBytes => [shared_bytes; 32],
            // In the units in which sm_80 and later allocate it.
            Special::TotalSharedBytes => [self.shared_bytes.next_multiple_of(128); 32],
        }
    }

    /// An instruction's place in the source, then the places into which it was inlined.
    pub(crate) fn positions(&self, origin: &Origin) -> impl Iterator<Item = SourcePosition> {
        let unit = &self.module.module.unit;
        let loc = |index: Option<u32>| index.map(|index| unit.locs[index as usize]);
        let chain = std::iter::successors(loc(origin.loc), move |inner| loc(inner.inlined_at));
        chain.filter(|loc| loc.line != 0).filter_map(|loc| {
            Some(SourcePosition {
                file: unit.files.get(&loc.file)?.clone(),
                line: loc.line,
                column: loc.column,
            })
        })
    }

    /// Where an instruction is, for a message about another one.
    pub(crate) fn describe(&self, origin: u32) -> String {
        let origin = &self.program.origins[origin as usize];
        let positions: Vec<_> = self.positions(origin).map(|position| position.to_string()).collect();
        match &positions[..] {
            [] => format!("on PTX line {}", origin.ptx_line),
            _ => format!("at {}", positions.join(", inlined at ")),
        }
    }

    fn fault(&self, block: u64, stop: Stop) -> Fault {
        let origin = &self.program.origins[stop.origin as usize];
        let mut positions = self.positions(origin);
        Fault {
            kind: stop.kind,
            message: stop.message,
            kernel: self.program.functions[0].name.clone(),
            block: self.launch.grid.index_of(block),
            thread: self.launch.block.index_of(stop.thread.into()),
            ptx_line: origin.ptx_line,
            source: positions.next(),
            inlined_at: positions.collect(),
        }
    }
}
