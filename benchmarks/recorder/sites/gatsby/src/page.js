import { Link } from "gatsby";
import React from "react";

import "../style.css";

export default function Page({ pageContext: { page, navigation } }) {
  return (
    <main>
      <nav>{navigation.map(({ path, title }) => <Link key={path} to={path}>{title}</Link>)}</nav>
      <h1>{page.title}</h1>
      <img src={page.image} alt="" />
      {page.links.map(({ path, title }) => <p key={path}>{page.text} <Link to={path}>{title}</Link></p>)}
      <footer><Link to="/contact">Contact</Link></footer>
    </main>
  );
}
