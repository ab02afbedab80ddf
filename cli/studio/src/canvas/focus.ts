// The keyboard's way between a card and its inspector, past the other cards.

const focus = (selector: string) =>
  document.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });

export const focusCard = (id: string) => focus(`.react-flow__node[data-id="${CSS.escape(id)}"]`);
export const focusInspector = () => focus(".inspector");
