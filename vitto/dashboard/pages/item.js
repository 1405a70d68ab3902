// An item's story, on a page of its own.

import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { go } from "../core/router.js";
import { Card, Page } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { Story, storyPath } from "../parts/story.js";

export function ItemPage({ id }) {
  const story = useResource(storyPath(id), {}, { live: 4000 });
  return html`
    <${Page} title=${`Item ${id.slice(0, 8)}`} parent=${["/corpus", "Corpus"]}>
      <${Card}>
        <${Loaded} from=${story} rows=${8}>
          ${(data) => html`<${Story} story=${data} onErased=${() => go("/corpus")} />`}
        <//>
      <//>
    <//>`;
}
