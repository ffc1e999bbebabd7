//! Key bindings: the defaults, with the user's overrides merged over them.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use toml::Spanned;

use super::{Action, ActionGroup, BindableAction, Key};

#[derive(Clone, Debug)]
pub struct Keymap<A = Action> {
    keys: BTreeMap<A, Vec<Key>>,
}

impl<A: BindableAction> Default for Keymap<A> {
    fn default() -> Self {
        let empty = Self {
            keys: BTreeMap::new(),
        };
        empty
            .with_overrides(A::DEFAULT_KEYS)
            .expect("the default keys are valid")
    }
}

impl<A: BindableAction> Keymap<A> {
    /// Replaces the bindings of each action in `toml`, and unbinds those keys from other actions.
    pub fn with_overrides(mut self, toml: &str) -> Result<Self> {
        let overrides: BTreeMap<A, Vec<Spanned<Key>>> = toml::from_str(toml)?;
        let mut actions_by_key = HashMap::new();
        for (&action, keys) in &overrides {
            for key in keys {
                let line = toml[..key.span().start].matches('\n').count() + 1;
                let key = *key.get_ref();
                if A::HAS_TEXT_INPUT && key.typed_char().is_some() {
                    bail!("line {line}: {key} types text; add ctrl+ or alt+ to make it a command");
                }
                if let Some(other) = actions_by_key.insert(key, action) {
                    let (one, other) = (other.name(), action.name());
                    bail!("line {line}: {key} is given to both {one} and {other}");
                }
            }
        }
        for keys in self.keys.values_mut() {
            keys.retain(|key| !actions_by_key.contains_key(key));
        }
        for (action, keys) in overrides {
            self.keys
                .insert(action, keys.into_iter().map(Spanned::into_inner).collect());
        }
        Ok(self)
    }

    /// The action bound to `key`. Movement and editing bindings also match with Shift held.
    pub fn find_action(&self, key: Key) -> Option<A> {
        let find_binding = |key: Key| {
            let binding = self
                .keys
                .iter()
                .find(|(_, keys)| keys.contains(&key.to_canonical()));
            binding.map(|(&action, _)| action)
        };
        let unshifted = || {
            find_binding(Key {
                shift: false,
                ..key
            })
        };
        find_binding(key)
            .or_else(|| find_binding(key.to_us_layout()?))
            .or_else(|| {
                unshifted().filter(|action| {
                    matches!(
                        action.group(),
                        ActionGroup::Caret | ActionGroup::Editing | ActionGroup::Navigation
                    )
                })
            })
    }

    pub fn keys(&self, action: A) -> &[Key] {
        self.keys.get(&action).map_or(&[], Vec::as_slice)
    }

    /// The label of `action` in messages: its first key, or its quoted description if unbound.
    pub fn key_label(&self, action: A) -> String {
        match self.keys(action).first() {
            Some(key) => key.to_string(),
            None => format!("\"{}\"", action.description()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KeySymbol;

    fn resolve_key(keymap: &Keymap, key: &str) -> Option<Action> {
        keymap.find_action(key.parse().unwrap())
    }

    /// Whether `key` is unambiguous without a keyboard protocol, and passes through tmux.
    fn is_portable(key: Key) -> bool {
        match (key.code, key.ctrl, key.alt, key.shift) {
            (KeySymbol::Char(letter), true, false, _) => {
                letter.is_ascii_lowercase() && !"bhijm".contains(letter)
            }
            (KeySymbol::Char(character), false, true, _) => !"[]\\".contains(character),
            (KeySymbol::Function(number), false, false, false) => number < 10,
            (KeySymbol::Enter, false, _, false) | (KeySymbol::Tab, false, false, _) => true,
            (_, ctrl, alt, shift) => !ctrl && !alt && !shift,
        }
    }

    #[test]
    fn first_key_of_every_action_is_portable() {
        fn assert_portable<A: BindableAction>() {
            let keymap = Keymap::default();
            for &action in A::ALL {
                assert!(is_portable(keymap.keys(action)[0]), "{action:?}");
            }
        }
        assert_portable::<Action>();
        assert_portable::<crate::annotate::Command>();
    }

    #[test]
    fn user_bindings_override_defaults() {
        let keymap = Keymap::default()
            .with_overrides("save = [\"Ctrl+D\", \"F12\"]\nquit = []")
            .unwrap();
        assert_eq!(resolve_key(&keymap, "ctrl+d"), Some(Action::Save));
        assert_eq!(resolve_key(&keymap, "ctrl+s"), None);
        assert_eq!(resolve_key(&keymap, "ctrl+z"), Some(Action::Undo));
        assert_eq!(keymap.key_label(Action::Dismiss), "\"Dismiss the mark\"");
    }

    #[test]
    fn parse_error_reports_line_number() {
        for (toml, cause) in [
            ("\nsvae = [\"ctrl+s\"]", "no action \"svae\""),
            ("\nsave = [\"control+s\"]", "is not a key"),
            ("\nsave = [\"s\"]", "types text"),
            (
                "save = [\"f12\"]\nquit = [\"f12\"]",
                "F12 is given to both save and quit",
            ),
        ] {
            let error = Keymap::<Action>::default()
                .with_overrides(toml)
                .unwrap_err()
                .to_string();
            assert!(error.contains("line 2") && error.contains(cause), "{error}");
        }
    }
}
