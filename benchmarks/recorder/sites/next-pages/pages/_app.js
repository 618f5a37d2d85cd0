import { Frame } from "../next-article";
import "../style.css";

export default function App({ Component, pageProps }) {
  return <Frame><Component {...pageProps} /></Frame>;
}
