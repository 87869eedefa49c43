import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

const MARKUP = "</script><img onerror=alert(1) src=x>";
const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "ptxlens-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Opens the page that a command writes, and fails on any console message, error or request.
 * @param {string[]} command
 * @param {number} status The exit code that the command must give.
 * @param {(page: Page) => Promise<void>} use
 */
async function withPage(command, status, use) {
  const file = join(scratch, "report.html");
  const cargo = ["run", "--quiet", "--", ...command, "--format", "html", "--output", file];
  const done = spawnSync("cargo", cargo, { cwd: root, encoding: "utf8" });
  assert.equal(done.status, status, done.stderr);

  const page = await browser.newPage();
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const surprises = [];
  page.on("console", (message) => surprises.push(message.text()));
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("request", (request) => request.url() === url || surprises.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(surprises, []);
}

/** @type {(page: Page, column: number) => Promise<string[]>} */
const cells = (page, column) =>
  page.locator(`#kernels tbody tr:visible td:nth-child(${column})`).allTextContents();

/** @type {(name: string) => string} */
const example = (name) => readFileSync(join(root, "examples", name), "utf8");

const analyzeExamples = ["analyze", "examples", "--config", "examples/ptxlens.toml"];

test("the overview starts worst first, and sorts from the keyboard", () =>
  withPage(analyzeExamples, 0, async (page) => {
    assert.match((await cells(page, 1))[0], /transpose/);
    const registers = async () => (await cells(page, 3)).map((text) => Number(text.slice(1)));
    const ascending = (await registers()).toSorted((a, b) => a - b);
    assert.ok(ascending[0] < ascending[3]);
    await page.getByRole("button", { name: "Registers" }).press("Enter");
    assert.deepEqual(await registers(), ascending);
    await page.keyboard.press("Enter");
    assert.deepEqual(await registers(), ascending.toReversed());
  }));

test("the overview filters by name and by rule", () =>
  withPage(analyzeExamples, 0, async (page) => {
    await page.getByRole("searchbox").fill("GEMM");
    assert.equal(await page.getByRole("status").textContent(), "2 of 4 shown");
    await page.getByRole("searchbox").fill("bank-conflict transpose");
    assert.deepEqual(await cells(page, 9), ["examples/transpose.ptx"]);
  }));

test("the overview shows a thousand rows, and sorting or filtering reaches the rest", () => {
  const many = join(scratch, "many.ptx");
  const kernels = Array.from({ length: 1005 }, (_, n) => `.entry k${1000 + n}() { ret; }`);
  writeFileSync(many, `.version 8.0 .target sm_80\n${kernels.join("\n")}`);
  return withPage(["analyze", many], 0, async (page) => {
    const worstFirst = await cells(page, 1);
    assert.deepEqual([worstFirst.length, worstFirst.includes("k2004")], [1000, false]);
    assert.match((await page.getByRole("status").textContent()) ?? "", /^1000 of 1005 shown: /);
    await page.locator("th button").first().dblclick();
    const lastFirst = await cells(page, 1);
    assert.deepEqual([lastFirst.length, lastFirst[0]], [1000, "k2004"]);
    await page.getByRole("searchbox").fill("k1000");
    assert.deepEqual(await cells(page, 1), ["k1000"]);
  });
});

test("a finding shows its lanes and leads to its line", () =>
  withPage(analyzeExamples, 0, async (page) => {
    await page.getByRole("link", { name: /transpose/ }).click();
    const finding = page.locator("section:target article", { hasText: "bank-conflict" });
    assert.equal(await finding.getByRole("img").count(), 2);
    assert.equal(await page.locator("section:target .chart").count(), 5);
    await finding.getByRole("link").click();
    assert.match(await page.locator("tr:target").innerText(), /ld\.shared.*32 wavefronts/s);
    await page.waitForFunction(() => {
      const top = document.querySelector("tr:target")?.getBoundingClientRect().top ?? -1;
      return top >= 0 && top < innerHeight;
    });
  }));

test("markup in a name, a path and a source line stays text", async () => {
  // A PTX name cannot hold markup, but that of a stored report can.
  const stored = join(scratch, "stored.json");
  const report = JSON.parse(example("ptxlens-baseline.json"));
  Object.assign(report.kernels[0], { demangled_name: `name ${MARKUP}`, file: `path ${MARKUP}` });
  writeFileSync(stored, JSON.stringify(report));
  await withPage(["diff", "examples/saxpy.ptx", stored], 0, async (page) => {
    const text = (await page.locator("main").textContent()) ?? "";
    assert.ok(text.includes(`name ${MARKUP}`) && text.includes(`path ${MARKUP}`));
    assert.equal(await page.locator("img").count(), 0);
  });

  const source = "<img src=x>.cu";
  const ptx = join(scratch, '"><img src=x>.ptx');
  writeFileSync(join(scratch, source), example("transpose.cu").replaceAll(";", `; // ${MARKUP}`));
  writeFileSync(ptx, example("transpose.ptx").replace("transpose.cu", source));
  await withPage(["analyze", ptx, "--block", "32x32"], 0, async (page) => {
    assert.deepEqual(await cells(page, 9), [ptx]);
    for (const part of ["article", ".listing"]) {
      const text = (await page.locator(part).first().textContent()) ?? "";
      assert.ok(text.includes(MARKUP) && text.includes(source), part);
    }
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a verdict shows before and after side by side", async () => {
  const before = join(scratch, "before.ptx");
  writeFileSync(before, example("transpose.ptx").replace("%r16, %r8, 7", "%r16, %r8, 2"));
  await withPage(
    ["diff", before, "examples/transpose.ptx", "--block", "32x32"],
    1,
    async (page) => {
      assert.match(await page.locator("thead").innerText(), /Before\s+After/);
      assert.match(await page.locator("tbody").innerText(), /bank-conflict/);
    },
  );
});
