//! Lets several threads work on one module, each on a fork of its own.
//!
//! A fork reads the module's tables where they lie, and keeps what it adds in an overlay. Its ids for those records are
//! its own, so whatever passes between it and the module goes through a [`Link`].

use crate::transfer::IdMap;
use crate::{Frozen, Global, GlobalId, GlobalKind, Module, Transfer};

/// Pairs the records that one fork has added with those that its module has.
#[derive(Clone)]
pub struct Link {
    to_module: IdMap,
    to_fork: IdMap,
}

impl Link {
    pub fn export<'a>(&'a mut self, fork: &'a Module, module: &'a mut Module) -> Transfer<'a> {
        Transfer::new(fork, module, &mut self.to_module, &mut self.to_fork)
    }

    pub fn import<'a>(&'a mut self, module: &'a Module, fork: &'a mut Module) -> Transfer<'a> {
        Transfer::new(module, fork, &mut self.to_fork, &mut self.to_module)
    }
}

impl Module {
    /// Makes the tables as they stand immutable, and gives a fork with its link. Both are cheap to clone.
    pub fn fork(&mut self) -> (Self, Link) {
        self.strings.0.share();
        [&mut self.constants, &mut self.signatures, &mut self.shapes].into_iter().for_each(|pool| pool.share());
        self.types.share();
        self.attrs.share();
        self.metadata.share();
        self.bodies.iter_mut().for_each(|body| body.words.share());
        (self.clone(), Link { to_module: IdMap::after(self), to_fork: IdMap::after(self) })
    }

    /// Undoes [`Self::fork`], once the forks are dropped. Every id stays.
    pub fn unfork(&mut self) {
        self.strings.0.unshare();
        [&mut self.constants, &mut self.signatures, &mut self.shapes].into_iter().for_each(|pool| pool.unshare());
        self.types.unshare();
        self.attrs.unshare();
        self.metadata.unshare();
    }

    /// From now on, changing any global but one function, and those from the second id on, is a panic. `None` lifts
    /// that.
    pub fn confine_to(&mut self, open: Option<(GlobalId, GlobalId)>) {
        self.confinement = open;
    }

    #[inline]
    pub(crate) fn assert_may_change(&self, id: GlobalId) {
        let is_open = |(function, first_new)| id == function || id >= first_new;
        assert!(self.confinement.is_none_or(is_open), "a function pass may change only its own function");
    }

    /// Exchanges a function's header for another version of it, which has the same name and type.
    pub fn swap_header(&mut self, id: GlobalId, header: Global) -> Global {
        std::mem::replace(&mut self.globals[id.index()], header)
    }

    pub fn swap_body(&mut self, id: GlobalId, body: Frozen) -> Frozen {
        std::mem::replace(&mut self.bodies[id.index()], body)
    }

    /// Puts the globals from `first_new` on in the order in which the functions first name them, whatever order they
    /// were made in, and removes those that none names.
    pub fn order_new_globals(&mut self, first_new: GlobalId) {
        let mut is_listed = vec![false; self.global_count() - first_new.index()];
        if is_listed.is_empty() {
            return;
        }
        self.order.retain(|&id| id < first_new);
        let (mut walk, mut named) = (crate::ConstantWalk::new(self), Vec::new());
        let (mut users, mut next) = (self.definitions().collect::<Vec<_>>(), 0);
        while let Some(&user) = users.get(next) {
            for value in self.references(user) {
                walk.visit(self, value, |id| {
                    if id >= first_new && !std::mem::replace(&mut is_listed[id.index() - first_new.index()], true) {
                        named.push(id);
                        users.push(id);
                    }
                });
            }
            next += 1;
        }
        self.order.extend(named);
        let is_live = |id: GlobalId| id < first_new || is_listed[id.index() - first_new.index()];
        let unlisted = (first_new.0..self.global_count() as u32).map(GlobalId).filter(|&id| !is_live(id));
        // A debug record may still name a variable.
        if unlisted.clone().any(|id| self.global(id).kind != GlobalKind::Function) {
            let live = self.present_globals();
            self.order.extend(unlisted);
            self.retain_globals(&live);
        }
        self.intrinsic_ids.retain(|_, id| is_live(*id));
    }
}
