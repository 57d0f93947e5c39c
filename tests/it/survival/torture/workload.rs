//! The jobs of the torture, and what is expected of each.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub const PARALLEL: usize = 4;
/// The padlock that has room for two.
pub const COUNTED: &str = "pool";
pub const RULES: [&str; 2] = ["chronicle", "subscription"];
const RULE_RETRIES: u64 = 100;

/// `./work NAME DESCRIPTORS SECONDS FAILURES` notes its start and end in `log`, each with one appending write.
/// Only bash can close a descriptor above 9.
pub const WORK: &str = r#"#!/bin/bash
case $2 in
  close) exec 63<&- >&- 2>&- ;;
  redirect) exec 63</dev/null >/dev/null 2>&1 ;;
esac
read -r -d '' input
exec <&-
echo "+ $PADQ_JOB_ID $PADQ_ATTEMPT $1 ${#input}" >> log
[ -z "$PADQ_CLOCK" ] || echo "$1 $PADQ_QUANTUM_START $PADQ_JOB_ID [${input//$'\n'/,}]" >> fired
sleep "$3"
code=$((PADQ_ATTEMPT <= $4))
echo "- $PADQ_JOB_ID $PADQ_ATTEMPT $1 $code" >> log
exit $code
"#;

pub fn configuration() -> String {
    let rule = |name| {
        format!(
            "[[clock.c.{name}]]\nlabel = '{name}'\nlocks = ['a']\nretries = {RULE_RETRIES}\n\
             command = ['./work', '{name}', 'close', '0.005', '0']\n"
        )
    };
    format!(
        "parallel = {PARALLEL}\nretry_delay = '5ms'\n[locks]\n{COUNTED} = 2\n\
         [clock.c]\nquantum = '200ms'\nchronicle_limit = 0\nsubscription_limit = 0\n{}",
        RULES.map(rule).concat()
    )
}

/// SplitMix64. A seed fixes the choices; the scheduler still decides where each blow lands.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[derive(Clone, Default)]
pub struct Plan {
    /// Each with whether it is shared.
    pub locks: Vec<(&'static str, bool)>,
    pub source: Option<&'static str>,
    pub is_exclusive: bool,
    pub is_run: bool,
    pub retries: u64,
    /// How many of its first attempts exit with 1.
    pub failures: u64,
    /// `None` for a firing, whose input is its events.
    pub payload: Option<usize>,
    /// The names in its batch, itself included.
    pub batch: Vec<String>,
}

impl Plan {
    pub fn of_rules() -> BTreeMap<String, Self> {
        let plan = Self { locks: vec![("a", false)], source: Some("clock"), retries: RULE_RETRIES, ..Self::default() };
        RULES.map(|name| (name.into(), plan.clone())).into()
    }

    pub fn random(dice: &mut Dice) -> Self {
        let locks: [&[_]; 7] = [
            &[],
            &[("a", false)],
            &[("a", true)],
            &[("b", false), (COUNTED, false)],
            &[("a", true), ("b", false)],
            &[(COUNTED, false)],
            &[(COUNTED, false), ("a", true)],
        ];
        Self {
            locks: dice.pick(&locks).into(),
            source: dice.pick(&[None, None, Some("s"), Some("t"), Some("u")]),
            is_exclusive: dice.below(25) == 0,
            retries: dice.pick(&[0, 1, 3]),
            failures: dice.pick(&[0, 0, 0, 1, 2]),
            payload: Some(dice.pick(&[0, 100, 5000])),
            ..Self::default()
        }
    }

    fn command(&self, name: &str, dice: &mut Dice) -> String {
        let (descriptors, seconds) = (dice.pick(&["keep", "close", "redirect"]), dice.pick(&[0.0, 0.01, 0.03, 0.15]));
        format!("./work {name} {descriptors} {seconds} {}", self.failures)
    }

    /// As the arguments of `enqueue` or `run`.
    pub fn arguments(&self, name: &str, dice: &mut Dice) -> String {
        let mut flags = vec![format!("--label {name} --retries {}", self.retries)];
        let lock = |&(lock, is_shared)| format!("--{}lock {lock}", if is_shared { "shared-" } else { "" });
        flags.extend(self.locks.iter().map(lock));
        flags.extend(self.source.map(|source| format!("--source {source}")));
        flags.extend(self.is_exclusive.then(|| "--exclusive".into()));
        flags.extend(self.content().map(|content| format!("--payload {content}")));
        format!("{} -- {}", flags.join(" "), self.command(name, dice))
    }

    /// As an entry of a batch.
    pub fn entry(&self, name: &str, dice: &mut Dice) -> Value {
        let locks = |shared| Vec::from_iter(self.locks.iter().filter(|lock| lock.1 == shared).map(|lock| lock.0));
        let mut entry = json!({
            "label": name, "retries": self.retries, "locks": locks(false), "shared_locks": locks(true),
            "source": self.source, "exclusive": self.is_exclusive, "payload": self.content(),
            "command": Vec::from_iter(self.command(name, dice).split(' ')),
        });
        entry.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        entry
    }

    fn content(&self) -> Option<String> {
        self.payload.filter(|size| *size > 0).map(|size| "x".repeat(size))
    }
}
