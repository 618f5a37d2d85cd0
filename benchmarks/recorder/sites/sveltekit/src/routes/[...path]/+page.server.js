import { error } from "@sveltejs/kit";

import { pageAt } from "../../../content.mjs";

export const load = ({ params }) => pageAt(`/${params.path}`) ?? error(404);
