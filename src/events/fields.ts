import * as v from "valibot";
import { CAUSES, type Cause } from "./causes.ts";

export const cause: v.GenericSchema<unknown, Cause> = v.picklist(Object.keys(CAUSES) as Cause[]);
