//! Seeded scripts in which every mention of a stand-in has a name of its own.
//!
//! The names being distinct, seeing one mention cannot make up for missing another.
//!
//! Templates must stay harmless with any one character damaged. So none holds an absolute path,
//! and each loop that could spin has two ways out.

pub const STAND_INS: usize = 64;

/// In a template, `§` is a script, `¶` a simple command, `¤` a stand-in's name, `°` an argument,
/// `¬` a script as one quoted word, and `µ` a delimiter that is the same throughout.
const SCRIPTS: &[&str] = &[
    "§; §",
    "§\n§",
    "§ && §",
    "false || §",
    "¶ | §",
    "¶ |& ¶",
    "{ ¶ & wait; }",
    "( § )",
    "( ( § ) )",
    "((¶) && §)",
    "{ §; } 2>&1",
    "{ ! ¶; }",
    "{ time ¶; }",
    "{ coproc ¶; wait; }",
    "if §; then §; else §; fi",
    "if false; then ¶; elif [[ a ]]\nthen §\nfi",
    "for v in a °; do §; done",
    "for ((i = 0; i < 1 << 0; i++)) { §; break; }",
    "while §; do §; break\nbreak; done",
    "until false; do §; break\nbreak; done <<< °",
    "case ° in °) §;& (b | *) §;; esac",
    "case a in a) §\nesac",
    "{ fµ() { §; }; fµ; }",
    "{ function fµ ( § ); fµ; }",
    "v=°",
    "v=(a ° # ¤ )\n [5]=°)",
    "[[ ° == ° || a =~ (b|\\ #c)$ ]]",
    "(( 1 + 0$( § ) ))",
    "{ ¶ # it's ¤ `\n}",
    "bash -c ¬",
    "sh -ec ¬ name",
    "eval ¬",
    "( trap ¬ EXIT )",
    "bash <<< ¬",
    "{ bash <<'µ'\n§\nµ\n}",
    "{ cat <<\\µ | bash -s\n§\nµ\n}",
    "{ ¶ <<µ; ¶\nit's ¤ ) \"\n$( § ) \\$(¤) `¤`\nµ\n}",
    "{ ¶ <<-\"µ\" <<µ\n\t$(¤) '\\\n\tµ\n${u:-$(¤)}\nµ\n}",
    "echo a | xargs -n 1 bash -c ¬",
    "find . -maxdepth 0 -exec bash -c ¬ {} \\;",
];

const WRAPPERS: &[&str] = &[
    "env ",
    "env -u A B=1 ",
    "env -C . -- ",
    "env -S 'C=1 nice' ",
    "timeout 20 ",
    "timeout -k1 --signal TERM 20 ",
    "nice -n 1 ",
    "nohup ",
    "stdbuf -o L ",
    "xargs -a empty ",
];

const PREFIXES: &[&str] = &["A=° ", "2>errors ", "command ", "a[1 + 1]=b ", "<empty B=1 "];

const ARGUMENTS: &[&str] = &[
    "¤",
    "'$(¤); ¤ \\'",
    "\"; ¤ \\\" \\$(¤) '\"",
    "$'\\'; ¤'",
    "a\\;¤#b",
    "a{b,c}",
    "$u",
    "$( § )",
    "\"a $( § )\"",
    "$( § # )\n)",
    "`¤`",
    "\"`¤ \\`¤\\``\"",
    "${u:-°}",
    "\"${u:-'$(¤)'}\"",
    "\"${u:-\"}$( § )\"}\"",
    "$((1 + 0$(¤)))",
    "\"$(cat <<'µ'\nit's (¤ `¤` \"\nµ\n)\"",
    "\"$(cat <<µ\n1) $(¤)\nµ)\"",
    "<( § )",
];

/// Programs and scripts that only bash can work out.
const RUN_TIME: &[&str] = &[
    "{ v=¤; $v; }",
    "$(echo ¤)",
    "${u:-¤} a",
    "echo ¤ | sh",
    "echo ¤ | xargs env",
    "{ v='; ¤'; eval \"true $v\"; }",
    "source <(echo ¤)",
    "{ ¶\nfi; }",
];

pub struct Generator {
    state: u64,
    names: usize,
    delimiters: usize,
}

impl Generator {
    pub fn script(seed: u64) -> String {
        let mut generator = Self { state: seed, names: 0, delimiters: 0 };
        loop {
            generator.names = 0;
            let script = generator.fill("§\n§\n§\n§", 3);
            if generator.names <= STAND_INS {
                return script;
            }
        }
    }

    /// The script with one character dropped or added, which mostly changes where quotes end.
    pub fn damaged(seed: u64) -> String {
        let mut script: Vec<char> = Self::script(seed).chars().collect();
        let mut generator = Self { state: !seed, names: 0, delimiters: 0 };
        let at = generator.below(script.len());
        match generator.below(3) {
            0 => drop(script.remove(at)),
            _ => script.insert(at, char::from(b"'\"\\`(){}#$;\n "[generator.below(13)])),
        }
        script.into_iter().collect()
    }

    /// SplitMix64, so that a seed means the same script whatever the dependencies' versions.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn one_of(&mut self, templates: &[&str], depth: usize) -> String {
        let template = templates[self.below(templates.len())];
        self.fill(template, depth)
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        self.delimiters += 1;
        let delimiter = format!("E{}_", self.delimiters);
        let piece = |letter| match letter {
            '§' if depth == 0 || self.below(4) == 0 => self.simple(depth),
            '§' if self.below(40) == 0 => self.one_of(RUN_TIME, 0),
            '§' => self.one_of(SCRIPTS, depth - 1),
            '¶' => self.simple(depth),
            '¬' => format!("'{}'", self.fill("§", depth).replace('\'', "'\\''")),
            '°' if depth == 0 => "a".into(),
            '°' => self.one_of(ARGUMENTS, depth - 1),
            '¤' => self.name(),
            'µ' => delimiter.clone(),
            other => other.to_string(),
        };
        template.chars().map(piece).collect()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("p{}", self.names - 1)
    }

    fn simple(&mut self, depth: usize) -> String {
        let mut command = String::new();
        if self.below(5) == 0 {
            command += &self.one_of(PREFIXES, depth);
        }
        while self.below(5) == 0 {
            command += &self.one_of(WRAPPERS, depth);
        }
        let name = self.name();
        let number = &name[1..];
        command += &match self.below(14) {
            0 => format!("\\{name}"),
            1 => format!("p\"{number}\"''"),
            2 => format!("$'\\x70'{number}"),
            3 => format!("{{{name},a}}"),
            4 => format!("p\\\n{number}"),
            5 => format!("\"$PATH\"/{name}"),
            _ => name,
        };
        while self.below(3) == 0 {
            command += &self.fill(" °", depth);
        }
        command
    }
}
