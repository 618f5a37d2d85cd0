import { Frame } from "../next-article";
import "../style.css";

export default function Layout({ children }) {
  return <html lang="en"><body><Frame>{children}</Frame></body></html>;
}
