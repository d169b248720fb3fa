//! Which lanes of a warp are where.
//!
//! Lanes that run together are a *path*. A divergent branch or a call opens a *scope*, at whose end
//! its lanes wait for each other. Scopes form a tree rather than a stack, since one path may have to
//! wait at a barrier while its siblings go on. A lane that exits or returns leaves its scopes at once,
//! so it never holds the others up.

use super::calls::Activation;
use crate::memory::Frame;
use crate::program::{BlockId, NO_BLOCK};

pub(super) type ScopeId = usize;

/// The scope of the kernel itself.
const ROOT: ScopeId = 0;

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Path {
    pub(super) block: BlockId,
    pub(super) lanes: u32,
    pub(super) scope: ScopeId,
}

#[derive(Hash)]
pub(super) struct Scope {
    parent: ScopeId,
    /// Where the lanes go on together.
    resume: BlockId,
    /// The lanes that are still on their way, those in inner scopes included.
    inside: u32,
    arrived: u32,
    pub(super) frame: Frame,
    /// The scope of the innermost call, which may be this one.
    pub(super) call: ScopeId,
    pub(super) activation: Option<Activation>,
    /// The blocks whose `ret` or `exit` has been counted for this call.
    counted_ends: Vec<BlockId>,
}

#[derive(Default, Hash)]
pub(super) struct Paths {
    /// The last one runs next.
    pub(super) ready: Vec<Path>,
    pub(super) scopes: Vec<Scope>,
    free_scopes: Vec<ScopeId>,
}

impl Paths {
    pub(super) fn start(&mut self, block: BlockId, lanes: u32, frame: Frame) {
        self.scopes.clear();
        self.free_scopes.clear();
        self.ready.clear();
        let scope = self.open(Path { block: NO_BLOCK, lanes, scope: ROOT }, frame, None);
        self.ready.push(Path { block, lanes, scope });
    }

    /// The lanes that have not exited.
    pub(super) fn live(&self) -> u32 {
        self.scopes[ROOT].inside
    }

    /// The block at which a path in `scope` has to stop and call [`Self::arrive`].
    pub(super) fn join_of(&self, scope: ScopeId) -> BlockId {
        if self.scopes[scope].call == scope { NO_BLOCK } else { self.scopes[scope].resume }
    }

    /// The block of the kernel itself that the path is at, or whose call it is in.
    pub(super) fn outer_block(&self, path: Path) -> BlockId {
        self.scopes[self.scopes[path.scope].call].activation.as_ref().map_or(path.block, |it| it.outer_block)
    }

    /// The function whose frame holds this byte of the stack of `scope`, and where that frame starts.
    pub(super) fn frame_owner(&self, mut scope: ScopeId, offset: u32) -> (usize, u32) {
        loop {
            let call = &self.scopes[self.scopes[scope].call];
            match &call.activation {
                Some(_) if offset < call.frame.start => scope = call.parent,
                activation => return (activation.as_ref().map_or(0, |it| it.function), call.frame.start),
            }
        }
    }

    /// Opens a scope that ends by resuming `after`. With no `call` it is the scope of a call.
    fn open(&mut self, after: Path, frame: Frame, call: Option<ScopeId>) -> ScopeId {
        let id = self.free_scopes.pop().unwrap_or(self.scopes.len());
        let scope = Scope {
            parent: after.scope,
            resume: after.block,
            inside: after.lanes,
            arrived: 0,
            frame,
            call: call.unwrap_or(id),
            activation: None,
            counted_ends: Vec::new(),
        };
        match self.scopes.get_mut(id) {
            Some(place) => *place = scope,
            None => self.scopes.push(scope),
        }
        id
    }

    pub(super) fn open_call(&mut self, after: Path, frame: Frame, activation: Activation) -> ScopeId {
        let id = self.open(after, frame, None);
        self.scopes[id].activation = Some(activation);
        id
    }

    /// The scope for the parts of `path`, which are to meet again at `join`.
    pub(super) fn diverge(&mut self, path: Path, join: BlockId) -> ScopeId {
        if join == NO_BLOCK || join == self.join_of(path.scope) {
            return path.scope;
        }
        let Scope { frame, call, .. } = self.scopes[path.scope];
        self.open(Path { block: join, ..path }, frame, Some(call))
    }

    /// Records that `lanes` have reached the end of `scope`.
    pub(super) fn arrive(&mut self, scope: ScopeId, lanes: u32) {
        self.scopes[scope].arrived |= lanes;
        self.remove(scope, lanes);
    }

    /// Takes a path out of every scope inside `outer`.
    pub(super) fn unwind(&mut self, path: Path, outer: ScopeId) {
        let mut scope = path.scope;
        while scope != outer {
            self.remove(scope, path.lanes);
            scope = self.scopes[scope].parent;
        }
    }

    pub(super) fn exit(&mut self, path: Path) {
        self.unwind(path, ROOT);
        self.scopes[ROOT].inside &= !path.lanes;
    }

    fn remove(&mut self, scope: ScopeId, lanes: u32) {
        self.scopes[scope].inside &= !lanes;
        if self.scopes[scope].inside == 0 {
            self.release(scope);
            self.scopes[scope].activation = None;
            self.free_scopes.push(scope);
        }
    }

    fn release(&mut self, scope: ScopeId) {
        let scope = &mut self.scopes[scope];
        if scope.arrived != 0 {
            let lanes = std::mem::take(&mut scope.arrived);
            self.ready.push(Path { block: scope.resume, lanes, scope: scope.parent });
        }
    }

    /// Lets the innermost lanes that wait to reconverge go on alone, because the rest wait for them.
    /// Returns whether there were any.
    pub(super) fn release_early(&mut self) -> bool {
        let waiting = self.scopes.iter().enumerate().filter(|(_, scope)| scope.arrived != 0);
        let innermost = waiting.min_by_key(|(_, scope)| (scope.inside | scope.arrived).count_ones());
        innermost.map(|(id, _)| id).map(|id| self.release(id)).is_some()
    }

    /// Makes a path ready, as part of another if that is at the same point.
    pub(super) fn resume(&mut self, path: Path) {
        match self.ready.iter_mut().find(|other| (other.block, other.scope) == (path.block, path.scope)) {
            Some(other) => other.lanes |= path.lanes,
            None => self.ready.push(path),
        }
    }

    /// Whether this is the first path of its call to reach this `ret` or `exit`. Later ones count as
    /// having reconverged with it, although it did not wait for them.
    pub(super) fn is_first_to_end(&mut self, path: Path) -> bool {
        let call = self.scopes[path.scope].call;
        let Scope { counted_ends, inside, .. } = &mut self.scopes[call];
        let is_first = !counted_ends.contains(&path.block);
        if is_first && *inside != path.lanes {
            counted_ends.push(path.block);
        }
        is_first
    }
}
