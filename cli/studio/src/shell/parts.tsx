import { type LucideIcon, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useId, useRef } from "react";
import { classes } from "../util";

/** A message from nav, in which backticks mark code. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: { icon: LucideIcon; label: string } & ComponentProps<"button">) {
  return (
    <button type="button" className="icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function Switch(props: {
  label: string;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => unknown;
}) {
  const { label, checked, disabled, onChange } = props;
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-checked={checked}
      disabled={disabled}
      onClick={() => onChange(!checked)}
    >
      <span className="track" />
      {label}
    </button>
  );
}

export function Modal(props: {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLInputElement>("input[type=text]")?.select();
    dialog.current?.querySelector<HTMLInputElement>("input[type=text]")?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={classes(props.wide && "wide")}
      aria-labelledby={id}
      onClose={props.onClose}
    >
      <div className="title">
        <h2 id={id}>{props.title}</h2>
        <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
      </div>
      {props.children}
    </dialog>
  );
}
