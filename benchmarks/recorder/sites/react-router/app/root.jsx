import { Link, Links, Outlet, Scripts, ScrollRestoration } from "react-router";

import { navigation } from "../content.mjs";
import "../style.css";

export default function Root() {
  return (
    <html lang="en">
      <head><meta charSet="utf-8" /><Links /></head>
      <body>
        <nav>{navigation.map(({ path, title }) => <Link key={path} to={path}>{title}</Link>)}</nav>
        <Outlet />
        <footer><Link to="/contact">Contact</Link></footer>
        <ScrollRestoration />
        <Scripts />
      </body>
    </html>
  );
}
