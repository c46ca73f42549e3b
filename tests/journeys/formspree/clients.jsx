// Each way to use Formspree's libraries. Every one is given `endpoint`, or it would post to Formspree itself.
// The package's "browser" entry is the build for a script tag: it exports nothing, and defines window.formspree.
import "@formspree/ajax";
import { initForm } from "@formspree/ajax/dist/index.mjs";
import { createClient } from "@formspree/core";
import { FormspreeProvider, ValidationError, useForm, useSubmit } from "@formspree/react";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Contact({ onSubmit, errors, succeeded }) {
  if (succeeded) return <p>Thank you!</p>;
  return (
    <form onSubmit={onSubmit}>
      <input name="email" />
      <ValidationError field="email" errors={errors} />
      <button>Send</button>
    </form>
  );
}

function WithUseForm({ id, endpoint }) {
  const [state, submit] = useForm(id, { endpoint });
  return <Contact onSubmit={submit} {...state} />;
}

function WithUseSubmit({ id, endpoint }) {
  const submit = useSubmit(id, { origin: endpoint });
  const [state, setState] = useState({});
  async function onSubmit(event) {
    const result = await submit(event);
    setState(result.kind === "success" ? { succeeded: true } : { errors: result });
  }
  return <Contact onSubmit={onSubmit} {...state} />;
}

const show = (element) => createRoot(document.querySelector("main")).render(element);

function plainForm() {
  document.querySelector("main").innerHTML =
    '<form><input name="email"><span data-fs-error="email"></span><button>Send</button></form>';
  return document.querySelector("form");
}

window.clients = {
  useForm: ({ site, endpoint }) => show(<WithUseForm id={`${site}/contact`} endpoint={endpoint} />),
  useSubmit: ({ site, endpoint }) => show(<WithUseSubmit id={`${site}/contact`} endpoint={endpoint} />),
  provider: ({ site, endpoint }) =>
    show(
      <FormspreeProvider project={site}>
        <WithUseForm id="contact" endpoint={endpoint} />
      </FormspreeProvider>,
    ),
  ajax: ({ site, endpoint }) => initForm({ formElement: plainForm(), formId: `${site}/contact`, origin: endpoint }),
  ajaxScript: ({ site, endpoint }) =>
    window.formspree("initForm", { formElement: plainForm(), projectId: site, formId: "contact", origin: endpoint }),
  async core({ id, endpoint, data }) {
    const result = await createClient().submitForm(id, data, { endpoint });
    if (result.kind === "success") return result.next;
    return [...result.getFormErrors(), ...result.getFieldErrors("email")].map((error) => error.code);
  },
};
