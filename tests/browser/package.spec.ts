import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import sirv from "sirv";
import type * as Yates from "../../pkg/yates.js";
import { inProject } from "./support/fixtures.ts";
import { serving } from "./support/server.ts";

const csv = readFileSync(inProject("data/doe_experiment.csv"), "utf8");

/** Runs unchanged in Node and in the browser, so it closes over nothing. */
async function session([entry, csv]: string[]) {
  const { default: init, Workspace, tool_manifest }: typeof Yates = await import(entry);
  await init();
  const workspace = new Workspace();
  return {
    table: workspace.load(new TextEncoder().encode(csv), "assay.csv"),
    profile: workspace.execute_tool("describe_dataset"),
    anova: workspace.execute_tool("anova_effect", { response: "assay_signal", factor: "formulation" }),
    mistake: workspace.execute_tool("anova_effect", { response: "assay_signal", factor: "formulation_id" }),
    fit: workspace.execute_tool("fit_mixed_model", {
      response: "assay_signal",
      fixed_effects: ["formulation", "dose"],
      weights: undefined,
    }),
    manifest: tool_manifest(),
  };
}

function check({ table, profile, anova, mistake, fit, manifest }: Awaited<ReturnType<typeof session>>) {
  expect(table).toMatchObject({ data_id: "d1", n_rows: 1728 });
  expect(profile.n_columns).toBe(6);
  expect(anova.omega_squared).toBeCloseTo(0.388, 3);
  expect(mistake.remediation.suggested_call.arguments.factor).toBe("formulation");
  expect(fit.result_id).toBe("r3");
  expect(fit.coefficients[1].estimate).toBeCloseTo(3.34, 2);
  expect(fit.variance_components[0].variance).toBeCloseTo(3.6, 2);
  expect(manifest).toContainEqual(expect.objectContaining({ name: "fit_mixed_model" }));
}

test("the package runs in Node", async () => {
  check(await session([inProject("pkg/yates.js"), csv]));
});

test("the package runs in a browser", async ({ page }) => {
  await serving(sirv(inProject("pkg")), async (origin) => {
    await page.goto(`${origin}/package.json`);
    check(await page.evaluate(session, [`${origin}/yates.js`, csv]));
  });
});
