// Preact with tagged templates. An interpolated string becomes a text node, so no text can become markup.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export const html = htm.bind(h);
export { render } from "../vendor/preact.js";
export { useEffect, useErrorBoundary, useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";

/** Joins the class names that are given. */
export const classes = (...names) => names.filter(Boolean).join(" ");
