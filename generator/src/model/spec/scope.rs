//! Finds the builtin, the helper or the primitive that a name in a body means.

use super::{Catalog, Unit};
use crate::base::{Result, Span, Wide};
use crate::syntax::{Call, Function};
use strum::VariantArray;

/// A function of a `.lane` file that is not the body of an entry.
#[derive(Debug)]
pub struct Helper {
    pub function: Function,
    pub unit: Unit,
}

/// A helper, by its place in the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HelperId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee {
    Builtin,
    Helper(HelperId),
    Primitive,
}

/// Of several definitions of a name, the nearest counts. The standard specs are one side and the user's are the other,
/// so that neither changes its meaning when the other adds a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    HelperOfFile,
    BuiltinOfSide,
    HelperOfFolder,
    HelperOfSpec,
    HelperOfSide,
    PrimitiveOfStandard,
    OtherBuiltin,
    OtherHelper,
    Primitive,
}

/// The folder of the functions with a few bits more than a float or a double. Only a path finds them.
const GUARD_BITS: &str = "math::guard_bits";

impl Unit {
    pub(crate) fn folder(&self) -> &str {
        self.stem.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Whether `a::b` names the file, or its folder.
    fn is_in(&self, module: &str) -> bool {
        [&self.stem, self.folder()].iter().any(|path| {
            let mut parts = path.rsplit('/');
            module.rsplit("::").all(|name| parts.next() == Some(name))
        })
    }

    /// Whether it has the operations of a wide type. The types of their arguments find those, and no bare name does.
    fn defines(&self, wide: Wide) -> bool {
        self.is_standard() && self.is_in(wide.module())
    }

    fn is_seen_from(&self, caller: &Self) -> bool {
        self == caller || !(self.defines(Wide::BigFloat) || self.is_for_users())
    }

    /// Whether it has wide arithmetic that users may call although no standard builtin does.
    pub(crate) fn is_for_users(&self) -> bool {
        self.defines(Wide::DoubleDouble)
            || self.defines(Wide::ScaledDoubleDouble)
            || self.is_standard() && self.is_in(GUARD_BITS)
    }

    pub fn is_shipped(&self) -> bool {
        self.is_standard() || self.is_optional
    }

    /// An optional spec sides with the standard ones, but they do not know of it.
    fn has_on_its_side(&self, other: &Self) -> bool {
        if self.is_optional { other.is_shipped() } else { self.is_standard() == other.is_standard() }
    }

    fn distance_of_helper(&self, other: &Self) -> Distance {
        match () {
            () if self == other => Distance::HelperOfFile,
            () if !self.has_on_its_side(other) => Distance::OtherHelper,
            () if self.lock != other.lock => Distance::HelperOfSide,
            () if self.folder() == other.folder() => Distance::HelperOfFolder,
            () => Distance::HelperOfSpec,
        }
    }
}

impl Helper {
    /// Its name in the generated code. That of a standard helper starts with the name of its file or its type.
    pub fn emitted_name(&self) -> String {
        let name = self.function.name.text.as_str();
        let of_type = Wide::VARIANTS.iter().find(|&&wide| self.unit.defines(wide)).map(|wide| wide.module());
        let modules = of_type.into_iter().chain(self.unit.stem.rsplit('/')).take(1).filter(|_| self.unit.is_standard());
        let mut words: Vec<_> = modules.flat_map(|module| module.split('_')).collect();
        words.dedup();
        words.retain(|word| name.split('_').all(|own| own != *word));
        [words, vec![name]].concat().join("_")
    }
}

impl Catalog {
    pub(crate) fn add_helper(&mut self, helper: Helper) {
        let id = HelperId(self.helpers.len());
        self.helper_names.entry(helper.function.name.text.clone()).or_default().push(id);
        self.helpers.push(helper);
    }

    pub fn helpers_named(&self, name: &str) -> impl Iterator<Item = (HelperId, &Helper)> + use<'_> {
        self.helper_names.get(name).into_iter().flatten().map(|&id| (id, &self.helpers[id.0]))
    }

    /// One that the generator itself calls.
    pub(crate) fn standard_helper(&self, name: &str, at: &Span) -> Result<HelperId> {
        let found = self.helpers_named(name).find(|(_, it)| it.unit.is_standard());
        found.map(|it| it.0).ok_or_else(|| at.error(format!("this needs the helper `{name}`, which the specs lack")))
    }

    /// The operation of a wide type that has this name.
    pub(crate) fn operation_of(&self, wide: Wide, name: &str) -> Option<HelperId> {
        self.helpers_named(name).find(|(_, it)| it.unit.defines(wide)).map(|it| it.0)
    }

    /// The helper that a call in `caller` means: any of its name, or one in `module`.
    pub fn helper(&self, call: &Call, module: Option<&str>, caller: &Unit) -> Result<Option<HelperId>> {
        let is_meant = |unit: &Unit| module.map_or(unit.is_seen_from(caller), |name| unit.is_in(name));
        let in_module = self.helpers_named(&call.name).filter(|(_, it)| is_meant(&it.unit));
        let mut found = Vec::from_iter(in_module.map(|(id, it)| (caller.distance_of_helper(&it.unit), id)));
        found.sort();
        match found[..] {
            [(nearest, first), (next, second), ..] if nearest == next => {
                let [first, second] = [first, second].map(|id| &self.helpers[id.0].unit);
                let files = format!("both {} and {} define `{}`", first.file, second.file, call.name);
                let path = format!("{}::{}", first.stem.trim_start_matches("user/").replace('/', "::"), call.name);
                Err(call.name_span.error(files).help(format!("say which one is meant, as in `{path}`")))
            }
            _ => Ok(found.first().map(|&(_, id)| id)),
        }
    }

    /// What a call in `caller` means by a name without a module.
    pub fn callee(&self, call: &Call, caller: &Unit) -> Result<Option<Callee>> {
        let builtin = self.builtins.get(&call.name).map(|ids| {
            let is_own = ids.iter().any(|id| caller.has_on_its_side(&self.entries[id.entry].unit));
            (if is_own { Distance::BuiltinOfSide } else { Distance::OtherBuiltin }, Callee::Builtin)
        });
        let primitive = self.primitives.contains_key(&call.name).then(|| {
            (if caller.is_shipped() { Distance::PrimitiveOfStandard } else { Distance::Primitive }, Callee::Primitive)
        });
        let helpers = self.helpers_named(&call.name).filter(|(_, it)| it.unit.is_seen_from(caller));
        let helpers = helpers.map(|(id, it)| (caller.distance_of_helper(&it.unit), Callee::Helper(id)));
        Ok(match builtin.into_iter().chain(primitive).chain(helpers).min() {
            Some((_, Callee::Helper(_))) => self.helper(call, None, caller)?.map(Callee::Helper),
            nearest => nearest.map(|(_, callee)| callee),
        })
    }
}
