//! How common programs use their arguments.

/// What a program's operands are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operands {
    NotFiles,
    Read,
    Written,
    /// An input, then an output.
    ReadThenWritten,
    /// An archive to write, then its members.
    WrittenThenRead,
    /// A script file, then arguments of its own.
    FirstRead,
    /// Sources, then a destination.
    Copied,
    Moved,
    /// As `Copied`, but `host:path` is elsewhere.
    CopiedRemotely,
}

/// Each list names flags as [`crate::options::scan`] takes them.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub operands: Operands,
    /// Flags whose value is not a file.
    pub valued: &'static str,
    /// Flags whose value is a file that is read.
    pub reads: &'static str,
    /// Flags whose value is a file that is written.
    pub writes: &'static str,
    /// If set, the first operand is a pattern, script or mode, unless one of these flags gave it.
    pub leading: Option<&'static str>,
    /// Flags with which the operands are written.
    pub in_place: &'static str,
    /// Flags with which the operands are only read.
    pub read_only: &'static str,
}

impl Usage {
    pub fn valued(&self) -> [&'static str; 3] {
        [self.valued, self.reads, self.writes]
    }
}

pub(super) const fn of(operands: Operands, valued: &'static str) -> Usage {
    Usage { operands, valued, reads: "", writes: "", leading: None, in_place: "", read_only: "" }
}

pub(crate) fn usage(program: &str) -> Option<Usage> {
    use Operands::*;
    Some(match program {
        "cat" | "tac" | "rev" | "more" | "wc" | "zcat" | "bzcat" | "xzcat" | "zless" | "cksum"
        | "md5sum" | "sha1sum" | "sha256sum" | "sha512sum" | "b2sum" | "comm" | "cmp" | "file"
        | "view" => of(Read, ""),
        "head" | "tail" => of(Read, "n lines c bytes s pid"),
        "less" => Usage { writes: "o O", ..of(Read, "p P x z b h j") },
        "bat" | "batcat" => of(Read, "l language r line-range H style theme color paging"),
        "nl" => of(Read, "b d f h i l n s v w"),
        "cut" => of(Read, "b bytes c characters d delimiter f fields"),
        "paste" => of(Read, "d delimiters"),
        "join" => of(Read, "a e j o t v 1 2"),
        "column" => of(Read, "c s o N"),
        "fold" | "fmt" | "expand" => of(Read, "w width t"),
        "od" | "hexdump" | "hd" => of(Read, "A j N t n s e"),
        "strings" => of(Read, "n t e"),
        "shasum" => of(Read, "a algorithm"),
        "diff" | "sdiff" | "colordiff" => of(Read, "U C I x exclude L label W"),
        "base64" | "base32" => Usage { writes: "o output", ..of(Read, "w wrap b") },
        "sort" => Usage { writes: "o output", ..of(Read, "k key t field-separator S T") },
        "shuf" | "iconv" => Usage { writes: "o output", ..of(Read, "n i f t") },
        "uniq" => of(ReadThenWritten, "f s w"),
        "xxd" => of(ReadThenWritten, "c g l n o s"),
        "split" => of(ReadThenWritten, "a b C l n t"),
        "source" | "." => of(FirstRead, ""),
        "node" => Usage { reads: "env-file", ..of(FirstRead, "e eval p print r require import") },
        "grep" | "egrep" | "fgrep" | "zgrep" => Usage {
            reads: "f file exclude-from include",
            leading: Some("e regexp f file"),
            ..of(
                Read,
                "e regexp A after-context B before-context C context m max-count d D \
                 exclude exclude-dir label",
            )
        },
        "rg" | "ag" | "ack" => Usage {
            reads: "f file ignore-file g glob iglob",
            leading: Some("e regexp f file files"),
            ..of(
                Read,
                "e regexp A after-context B before-context C context m max-count t \
                 type T type-not type-add r replace j threads M max-columns d max-depth E encoding \
                 color colors sort sortr max-filesize pre",
            )
        },
        "sed" | "gsed" => Usage {
            reads: "f file",
            leading: Some("e expression f file"),
            in_place: "i I in-place",
            ..of(Read, "e expression l i? I?")
        },
        "awk" | "gawk" | "mawk" | "nawk" => Usage {
            reads: "f file",
            leading: Some("e source f file"),
            in_place: "i",
            ..of(Read, "e source F field-separator v assign i")
        },
        "perl" | "ruby" => Usage { in_place: "i", ..of(Read, "e E I r i? M? m? F? x?") },
        "jq" | "gojq" => Usage {
            reads: "f from-file",
            leading: Some("f from-file"),
            ..of(Read, "L indent arg argjson slurpfile rawfile")
        },
        "yq" => Usage { leading: Some(""), in_place: "i inplace in-place", ..of(Read, "o p I") },
        "rm" | "rmdir" | "unlink" | "tee" | "sponge" | "trash" | "trash-put" | "dos2unix"
        | "unix2dos" | "sudoedit" | "wipefs" | "blkdiscard" | "mkswap" => of(Written, ""),
        "shred" => of(Written, "n iterations s size"),
        "touch" => Usage { reads: "r reference", ..of(Written, "d date t") },
        "mkdir" | "mkfifo" => of(Written, "m mode"),
        "truncate" => Usage { reads: "r reference", ..of(Written, "s size") },
        "fallocate" => of(Written, "l length o offset"),
        "chmod" | "chown" | "chgrp" => {
            Usage { reads: "reference", leading: Some("reference"), ..of(Written, "from") }
        }
        "vi" | "vim" | "nvim" | "ex" => of(Written, "c cmd S u"),
        "nano" | "pico" | "emacs" | "ed" | "micro" | "hx" | "code" => of(Written, "eval"),
        "patch" => Usage { reads: "i input", writes: "o output", ..of(WrittenThenRead, "p d F") },
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => {
            Usage { read_only: "c stdout k keep l list t test", ..of(Written, "S suffix T") }
        }
        "zip" => of(WrittenThenRead, "x i P"),
        "unzip" => Usage { writes: "d", ..of(FirstRead, "P") },
        "cp" | "ln" => of(Copied, "t target-directory S suffix"),
        "install" => Usage {
            in_place: "d directory",
            ..of(Copied, "t target-directory S suffix m mode o owner g group")
        },
        "mv" => of(Moved, "t target-directory S suffix"),
        "rsync" => Usage {
            reads: "exclude-from include-from files-from",
            ..of(CopiedRemotely, "e rsh f filter exclude include chmod chown port bwlimit timeout")
        },
        // An identity file (`-i`) is used, not shown, so it is not named.
        "scp" => of(CopiedRemotely, "c F i J l o P S"),
        "curl" => Usage {
            reads: "T upload-file K config",
            writes: "o output D dump-header c cookie-jar output-dir",
            ..of(
                NotFiles,
                "d data data-binary data-ascii data-urlencode data-raw json F form H header X \
                 request u user A user-agent b cookie e m w write-out x proxy r C E",
            )
        },
        "wget" => Usage {
            reads: "i input-file post-file body-file",
            writes: "O output-document o output-file a append-output P directory-prefix",
            ..of(NotFiles, "t T w U e l A R D header post-data")
        },
        "tar" | "gtar" | "bsdtar" => Usage {
            reads: "T files-from X exclude-from",
            ..of(NotFiles, "f file C directory exclude I b H strip-components transform")
        },
        "xargs" => Usage { reads: "a arg-file", ..of(NotFiles, "d E I L n P s") },
        _ if crate::options::is_python(program) => of(FirstRead, "c m W X"),
        _ if program.starts_with("mkfs") => of(Written, "t L b"),
        _ => return None,
    })
}
