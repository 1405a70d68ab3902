// Asks for a token.

import { html } from "../core/html.js";
import { useAction } from "../core/resource.js";
import { signIn } from "../core/session.js";
import { Button, Field, Form } from "../parts/controls.js";
import { Logo } from "../parts/icons.js";
import { Notice } from "../parts/layout.js";

const focus = (form) => form?.querySelector("input").focus();

export function SignIn() {
  const { run, isBusy, error } = useAction(({ token }) => signIn(token.trim()));
  return html`
    <main class="gate">
      <section class="card sign-in" ref=${focus}>
        <${Logo} />
        <h1>Training Center</h1>
        <p class="muted">The admin token can change things. The read token can only look.</p>
        <${Form} onSubmit=${run}>
          <${Field} label="Token" name="token" type="password" required pattern=".*\\S.*"
            autocomplete="current-password"
            hint="It is kept until you close this tab." />
          ${error && html`
            <${Notice} tone="bad">
              ${error.message.startsWith("Send a") ? "Vitto doesn't know that token." : error.message}
            <//>`}
          <${Button} type="submit" kind="primary" isBusy=${isBusy}>Sign in<//>
        <//>
      </section>
    </main>`;
}
