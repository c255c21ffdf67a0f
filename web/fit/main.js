/** The page of `forerun fit --html`. */
import { controls } from "forerun/fit/controls.js";
import { formulas } from "forerun/fit/formulas.js";
import { metrics, partsOf, study, varying } from "forerun/fit/model.js";
import { curvePanel } from "forerun/fit/panels/curve.js";
import { heatPanel } from "forerun/fit/panels/heat.js";
import { regionsPanel } from "forerun/fit/panels/regions.js";
import { residualsPanel } from "forerun/fit/panels/residuals.js";
import { scalingPanel } from "forerun/fit/panels/scaling.js";
import { verdict } from "forerun/fit/verdict.js";
import { KEYS } from "forerun/fit/view.js";
import { make } from "forerun/parts/dom.js";
import { showResult } from "forerun/parts/result.js";
import { tabs } from "forerun/parts/shell.js";

/** @type {import("forerun/parts/shell.js").Tab[]} */
const panels = [{ id: "curve", label: "Formula", create: curvePanel }];
if (metrics.some((metric) => partsOf(metric).length > 1))
  panels.push({ id: "regions", label: "Regions", create: regionsPanel });
if (varying.length > 1) panels.push({ id: "heat", label: "Heat map", create: heatPanel });
if (study.models.some(({ scaling }) => scaling))
  panels.push({ id: "scaling", label: "Speed-up", create: scalingPanel });
panels.push({ id: "residuals", label: "Residuals", create: residualsPanel });

showResult(verdict(), make("div", { id: "explorer" }, tabs(panels, KEYS), controls()), formulas());
