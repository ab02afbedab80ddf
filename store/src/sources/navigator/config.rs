//! The keys of `.nav-config.json` that `nav` reads, and their defaults.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

/// Declares a block whose missing keys take their defaults.
macro_rules! block {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $key:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$about])* pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

const fn count(number: u32) -> NonZeroU32 {
    NonZeroU32::MIN.saturating_add(number - 1)
}

block! {
    Config {
        /// Of the Navigator that wrote the file.
        version: Option<String> = None,
        task_prefix: String = "TASK".to_owned(),
        project_management: String = "none".to_owned(),
        /// Turns every Navigator flow off.
        dispatcher: Switch = Switch::default(),
        session_start_hook: SessionStart = SessionStart::default(),
        /// Lets a prompt start a loop.
        workflow_enforcer_hook: Switch = Switch::default(),
        /// Finishes completed tasks at a stop.
        workflow_state_hook: Switch = Switch::default(),
        loop_mode: LoopMode = LoopMode::default(),
        tier1: Tier1 = Tier1::default(),
        brief_hook: Brief = Brief::default(),
        stop_completion: StopCompletion = StopCompletion::default(),
        compact_hook: Compact = Compact::default(),
        knowledge_graph: Knowledge = Knowledge::default(),
        pilot: Pilot = Pilot::default(),
    }
}

block! {
    Switch {
        enabled: bool = true,
    }
}

block! {
    SessionStart {
        enabled: bool = true,
        include_sections: Vec<String> =
            ["navigator", "marker", "config", "graph", "profile", "tasks"].map(Into::into).into(),
        char_budget: usize = 9500,
    }
}

block! {
    LoopMode {
        /// Every task starts a loop, with no trigger words.
        enabled: bool = false,
        max_iterations: NonZeroU32 = count(5),
        stagnation_threshold: NonZeroU32 = count(3),
        exit_requires_explicit_signal: bool = true,
        show_status_block: bool = true,
        never_pause_on_stagnation: bool = false,
    }
}

block! {
    Tier1 {
        enabled: bool = false,
        rules: Tier1Rules = Tier1Rules::default(),
    }
}

block! {
    Tier1Rules {
        nav_stats: bool = true,
        show_features: bool = true,
        list_markers: bool = true,
        graph_health: bool = true,
        nav_version: bool = true,
    }
}

block! {
    Brief {
        enabled: bool = true,
        ambiguity_threshold: Fraction = Fraction(0.5),
        memory_budget_chars: usize = 1200,
        contradiction_field: bool = true,
    }
}

block! {
    StopCompletion {
        /// Accepted, and without effect: `continue_enabled` alone decides.
        enabled: bool = false,
        continue_enabled: bool = false,
        /// Zero turns the gate off. It never continues a turn twice.
        max_continues: u32 = 2,
    }
}

impl StopCompletion {
    pub fn is_on(&self) -> bool {
        self.continue_enabled && self.max_continues > 0
    }
}

block! {
    Compact {
        enabled: bool = true,
        include_transcript_summary: bool = true,
        include_git_state: bool = true,
        char_budget: usize = 8000,
        append_post_compact_summary: bool = true,
    }
}

block! {
    Knowledge {
        enabled: bool = true,
        auto_surface_relevant: bool = true,
        max_session_memories: usize = 5,
    }
}

block! {
    Pilot {
        enabled: bool = true,
        label: String = "pilot".to_owned(),
        /// As `OWNER/NAME`.
        repo: Option<String> = None,
    }
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Fraction(pub f64);

impl TryFrom<f64> for Fraction {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Self(number)).ok_or("expected a number from 0 to 1")
    }
}
