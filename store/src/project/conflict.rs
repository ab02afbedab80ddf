//! Takes a file that git could not merge apart again.

/// Our version and theirs, if the text holds a whole conflict.
pub(super) fn sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy)]
    enum In {
        Both,
        Ours,
        Base,
        Theirs,
    }
    if !text.contains("<<<<<<<") {
        return None;
    }
    let (mut ours, mut theirs) = (String::new(), String::new());
    let (mut place, mut has_conflict) = (In::Both, false);
    for line in text.split_inclusive('\n') {
        match (place, line.get(..7).unwrap_or_default()) {
            (In::Both, "<<<<<<<") => place = In::Ours,
            (In::Ours, "|||||||") => place = In::Base,
            (In::Ours | In::Base, "=======") => place = In::Theirs,
            (In::Theirs, ">>>>>>>") => (place, has_conflict) = (In::Both, true),
            (In::Both, _) => {
                ours.push_str(line);
                theirs.push_str(line);
            }
            (In::Ours, _) => ours.push_str(line),
            (In::Base, _) => {}
            (In::Theirs, _) => theirs.push_str(line),
        }
    }
    has_conflict.then_some([ours, theirs])
}
