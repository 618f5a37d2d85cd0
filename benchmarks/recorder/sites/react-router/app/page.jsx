import { Link } from "react-router";

import { pageAt } from "../content.mjs";

export const loader = ({ params }) => pageAt(`/${params.section ?? ""}/${params.slug ?? ""}`.replace("//", "/"));

export default function Page({ loaderData: page }) {
  return (
    <main>
      <h1>{page.title}</h1>
      <img src={page.image} alt="" />
      {page.links.map(({ path, title }) => <p key={path}>{page.text} <Link to={path}>{title}</Link></p>)}
    </main>
  );
}
