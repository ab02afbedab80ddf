import {
  Ban,
  Bell,
  Braces,
  Check,
  CircleHelp,
  Gauge,
  Hand,
  type LucideIcon,
  MessageSquare,
  Play,
  ScanSearch,
  ScrollText,
  Split,
  Zap,
} from "lucide-react";
import { state } from "../state/store";
import { own, plain } from "../util";

export interface Look {
  icon: LucideIcon;
  hue: string;
  does: string;
}

/** By node type or action. */
const LOOKS: Record<string, Look> = {
  trigger: { icon: Zap, hue: "indigo", does: "Starts a run" },
  match: { icon: ScanSearch, hue: "teal", does: "Tests commands, paths or text" },
  expression: { icon: Braces, hue: "blue", does: "Computes true or false" },
  noul: { icon: CircleHelp, hue: "violet", does: "Asks the model yes or no" },
  choice: { icon: Split, hue: "violet", does: "Asks the model for an option" },
  score: { icon: Gauge, hue: "violet", does: "Asks the model for a level" },
  deny: { icon: Ban, hue: "red", does: "Refuses the call" },
  ask_captain: { icon: Hand, hue: "amber", does: "Puts the call to you" },
  no_objection: { icon: Check, hue: "green", does: "Leaves it to the agent's review" },
  log: { icon: ScrollText, hue: "slate", does: "Writes to the record" },
  inject_note: { icon: MessageSquare, hue: "slate", does: "Tells the model something" },
  remark: { icon: MessageSquare, hue: "slate", does: "Comments in the editor" },
  wake: { icon: Bell, hue: "slate", does: "Tells the model and you" },
};

/** Any other action is described by what the catalogue says of it. */
function plainLook(name: string): Look {
  const meaning = own(state().overview?.meanings ?? {}, name);
  return { icon: Play, hue: "slate", does: plain(meaning ?? "Not in the catalogue") };
}

export const lookOf = (name: string): Look => own(LOOKS, name) ?? plainLook(name);
