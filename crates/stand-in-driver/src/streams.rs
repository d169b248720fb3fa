//! Streams that put their work off for as long as they may, so that a missing wait shows as a wrong result.

use std::{ptr, slice};

use warpsmith_sim::Launch;

use crate::state::*;

pub(crate) const DEFAULT_STREAM: usize = 0;

/// Host addresses are kept as numbers. The caller keeps them valid until it has waited.
pub(crate) enum Work {
    Launch { function: usize, launch: Launch, arguments: Vec<Vec<u8>> },
    Upload { to: u64, from: usize, size: usize },
    Download { to: usize, from: u64, size: usize },
    Copy { to: u64, from: u64, size: usize },
    Set { to: u64, byte: u8, size: usize },
    Record { event: usize },
    Follow { event: usize },
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Unused,
    Queued { stream: usize },
    Reached { clock: u64 },
}

impl State {
    pub(crate) fn new_stream(&mut self) -> usize {
        self.streams_made += 1;
        self.streams.entry(self.streams_made).or_default();
        self.streams_made
    }

    pub(crate) fn enqueue(&mut self, stream: usize, work: Work) -> Result<(), Code> {
        self.streams.entry(DEFAULT_STREAM).or_default();
        self.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?.push_back(work);
        Ok(())
    }

    /// The host waits for a stream, and learns of any fault.
    pub(crate) fn wait(&mut self, stream: usize) -> Result<(), Code> {
        while self.step(stream)? {}
        Ok(())
    }

    pub(crate) fn wait_for(&mut self, event: usize) -> Result<(), Code> {
        while let Event::Queued { stream } = *by_handle(&mut self.events, event)?
            && self.step(stream)?
        {}
        Ok(())
    }

    /// Does a stream's next piece of work, if it has any.
    fn step(&mut self, stream: usize) -> Result<bool, Code> {
        let Some(work) = self.streams.get_mut(&stream).and_then(|queue| queue.pop_front()) else {
            return Ok(false);
        };
        let copied = |outcome: Result<(), warpsmith_sim::Error>| outcome.map_err(|_| INVALID_VALUE);
        match work {
            Work::Launch { function, launch, arguments } => self.launch(function, &launch, &arguments)?,
            Work::Upload { to, from, size } => {
                // SAFETY: as `Work` says.
                let bytes = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(from), size) };
                copied(self.device.write(to, bytes))?;
            }
            Work::Download { to, from, size } => {
                // SAFETY: as `Work` says.
                copied(self.device.read(from, unsafe {
                    slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(to), size)
                }))?
            }
            Work::Copy { to, from, size } => {
                let mut bytes = vec![0; size];
                copied(self.device.read(from, &mut bytes).and_then(|()| self.device.write(to, &bytes)))?;
            }
            Work::Set { to, byte, size } => copied(self.device.write(to, &vec![byte; size]))?,
            Work::Record { event } => self.events[event - 1] = Event::Reached { clock: self.clock },
            Work::Follow { event } => self.wait_for(event)?,
        }
        self.sticky_fault.map_or(Ok(true), Err)
    }
}
